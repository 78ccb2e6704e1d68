"""Mask strings that look like credentials or card numbers. Every pattern runs in time linear in the text."""

from __future__ import annotations

import re

MASK = "[secret]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # The body is taken by its shape, so that a key pasted without its last line does not swallow the text after it.
    r"(?>(?:(?>(?:\s|\\[nr])*)(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+))*)"
    r"(?:(?>(?:\s|\\[nr]|[A-Za-z0-9+/=.]){0,200})-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)

_SHORTEST_TOKEN = 15
_TOKEN = re.compile(
    r"""(?=[sreglxwyhndptAGS])(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:
        sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}+
      | sk-(?=[\w-]{0,60}?[0-9A-Z])[\w-]{20,}+ | sk-[a-z]{20,}+
      | [sr]k_(?:live|test)_\w{10,}+ | whsec_[\w+/=]{20,}+
      | gh[pousr]_\w{20,}+ | github_pat_\w{20,}+ | gl(?:pat|ptt|rt|dt)-[\w-]{16,}+
      | xox[abeoprs]-[\w-]{10,}+ | xapp-\d-[\w-]{10,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])
      | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+ | GOCSPX-[\w-]{20,}+
      | (?:hf|npm|gsk|r8|shpat|sbp|dop_v1|lin_api)_[A-Za-z0-9]{30,}+
      | (?:xai|pplx|llx|tvly)-[A-Za-z0-9]{30,}+ | lsv2_(?:pt|sk)_\w{20,}+ | pypi-Ag[\w-]{30,}+
      | SG\.[\w-]{16,64}+\.[\w-]{16,}+
      | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    )""",
    re.VERBOSE | re.ASCII,
)

# In each of these, the first group is kept and the rest of the match is the secret.
_AFTER_A_LEAD = (
    ("hooks", re.compile(r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{20,}+")),
    (
        "authorization",
        re.compile(r"(?i)(\bauthorization[\"']?[ \t]{0,4}[:=][ \t]{0,4}[\"']?(?:bearer|basic|token) )[\w.~+/=-]{8,}+"),
    ),
    ("bearer ", re.compile(r"(\b[Bb]earer )(?=[\w.~+/=-]{0,60}?\d)[\w.~+/=-]{16,}+")),
    ("curl ", re.compile(r"((?<!\S)(?:-u ?|--user[ =])[\"']?[\w.@-]{1,100}+:)(?![$<{\[*]|\d++\s)[^\s\"']{4,200}+")),
    ("cookie:", re.compile(r"(?i)(\bcookie: ?[\w.-]{1,100}+=)(?=[^\n\"']{0,200}?[\w%+/-]{16})(?!\[secret)[^\n\"']++")),
    ("cv", re.compile(r"(?i)(\bcv[vc]2?[\"']?(?: is |[ :=]{1,3})[\"']?)\d{3,4}\b")),
    ("sig", re.compile(r"([?&](?:sig|signature|X-Amz-Signature|X-Goog-Signature)=)[\w%+/=-]{16,}+")),
)

# A password in a URL runs to the last `@`, since people do not escape it. After a port comes a path, and no password.
_IN_URL = re.compile(
    r"""(?<!file)(://(?:[^\s:/@\[]{0,200}:(?!//|(?:\d{2,5}|port|PORT|\$?\{\w{1,40}\})[/?"',)])
                    | [^\s:/@]{1,64}@[^\s:/@]{1,200}:(?=[^\s/]{1,200}@)))
        ((?:(?!://|["'],["'])\S){1,200})(?=@)""",
    re.VERBOSE,
)

_HINTS = ("pass", "pw", "secret", "token", "credential", "key", "contraseña", "пароль", "密码")
_LABEL = re.compile(
    r"""(?=[-_pstcaelmп密])
    (?: (?P<password>pass(?:wor[dt]|wd|phrase|code)|[_-](?:pass|pwd?)|\bpwd|mot[ ]de[ ]passe|contraseña|пароль|密码)
      | secret(?:[_-]?key(?:[_-]?base)?)? | token | credentials? | \bpw | \bpass(?==)
      | (?:api|access|private|account|signing|encryption|license|master)[_ -]?key )
    (?: (?:\\?["']\]?|[*_`]{1,3})? [ \t]{0,20} (?P<sign>=>(?=[ "'\[])|:=(?=[ "'\[])|[:=：])
        (?:(?:\*\*?|__)(?=[ ]))? [ \t]{0,20}
      | (?P<verb>(?:[ ]for[ ](?:the[ ]|my[ ])?\S{1,40})?[ ](?:is|was)(?:[ ]now)?:?[ ] | 是)
      | (?P<to>[ ]to[ ])
      | (?P<tag>>)(?=[^<\n]{1,200}</)
      | [ ] )""",
    re.VERBOSE | re.IGNORECASE,
)
_QUOTED = re.compile(
    r"""\\"(?P<escaped>(?:[^\\\n]|\\\\\\.|\\\\(?!\\)|\\[^"\\\n])*)\\"(?!\w)
      | [bru]?(?P<quote>["'`])(?P<plain>(?:\\.|(?!(?P=quote))[^\\\n]|(?P=quote)(?=[^\s,;)\]}.]))*)(?P=quote)
      | [“‘«](?P<curly>[^\n“‘«”’»]*)[”’»]""",
    re.VERBOSE,
)
# Any character can be in a password, so a bare value ends only at a space or where another field plainly begins.
_BARE = re.compile(
    r"""(?:(?! (?:[&;,]|\\n)(?:[A-Za-z][a-z_]{2,30}(?:[A-Z][a-z]{1,20}){0,3}|[A-Z_]{3,30})=
            | \\?["'][\]}]{0,3},\\?["'{] | </\w{1,30}> | \\n\\[nt] )[^\s，。；、])*""",
    re.VERBOSE,
)
_CLOSERS = re.compile(r"""(?:\\n)?(?:\\?["'`])?[)\]}]{0,2}[.,;:?]?$""")
_LOOK_AHEAD = 300

_PLACEHOLDER = re.compile(
    r"""\$[A-Z_][A-Z_0-9]* | \$\{[\w.:-]*\}? | \$\([a-z][\w-]*\)? | %[A-Z_]+% | %(?:\(\w+\))?s | [*•.xX]+
      | (?:\$?\{\{?|[<\[(])[ ]?[A-Za-z_.][A-Za-z_. -]*[>\])}]{0,2} | \$?\{\{ | [A-Z]+(?:_[A-Z]+)+
      | \{[a-z_][\w.]*(?:\(\)?|![rs])?\}?
      | \$?(?:[a-z]+_){0,4}(?:password|passwd|pwd|pass|token) | [a-z]+(?:Password|Token)
      | ~?\.{0,2}/[a-z.]+/[\w./-]* | ~/[\w./-]* | https?://\S*
      | (?i:none|null|true|false|undefined|str|string|bytes|required|optional|wrong|missing|invalid)\W*""",
    re.VERBOSE,
)
# A call, an index or an attribute, whole or up to its first space.
_CODE = re.compile(
    r"""[(\[]? (?=[\w.]{0,40}[a-z]{3}|[a-z]{1,2}\(|[A-Z_]+\[["']|\$_)
        (?: \$?(?:[a-z_][\w.]*|[A-Za-z_.]+)[(\[][\w.,:=/*()\[\]"'-]* | [A-Za-z_]+(?:\.[A-Za-z_]\w*)+ )
      | f["']\S*\{\S* | SecretStr""",
    re.VERBOSE,
)
_NOT_A_KEY = re.compile(r"[$<{\[*%(=]|[\w.]+[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+$")
_SETTING = re.compile(r"(?i)\b(?:(?:re)?set|chang|updat)")
_FOLDER = re.compile(r"(?:[A-Z]:\\|/)[\w./\\-]*")
_UNLIKE_A_WORD = re.compile(r"^\d{4,}$|[!#$%&*+<=>?@^|~\\{}\[\];].|[a-z][A-Z].{0,20}[a-z][A-Z]")

_MANY_DIGITS = re.compile(r"[0-9][0-9]{3}.{0,3}[0-9]{4}")
_DIGITS = re.compile(
    r"""(?=\d{4})(?<![A-Za-z0-9_#/+])(?<![A-Za-z0-9][.-])
        (?: \d{13,19} | \d{4}(?P<gap>[ .\u00a0-]|[ ]-[ ])(?:\d{6}(?P=gap)\d{4,5}|\d{4}(?P=gap)\d{4}(?P=gap)\d{4}) )
        (?![A-Za-z0-9_]|[.-]\d)""",
    re.VERBOSE | re.ASCII,
)
# Visa, Mastercard and Mir, American Express, Diners Club, JCB, and Discover with UnionPay and RuPay.
_ISSUED = re.compile(r"4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[068]\d{12}|35\d{14}|6[0245]\d{14}|62\d{17}")
_FILLER = r"(?:[\W_]{0,4}(?:number|num|no|nr|is|was))*[\W_]{0,6}$"
_CALLED_A_CARD = re.compile(rf"(?i)(?:(?<![a-z])(?:visa|amex|cc)|(?<!dis)card|卡号){_FILLER}")
_CALLED_OTHERWISE = re.compile(
    r"(?:(?i:order|invoice|tracking|ticket|booking|reference|confirmation|transaction|serial|shipment|parcel|receipt"
    rf"|policy|claim|(?<![a-z])(?:ids?|ref|po|sku|imei|case|seed|hash))|[a-z]I[dD])(?i:{_FILLER})"
)
_MORE_GROUPS = re.compile(r"\b[A-Z\d]{2}\d\d $|^ \d{4}\b")


def _is_password(label: re.Match[str], value: str, *, quoted: bool, alone: bool) -> bool:
    mixed = _is_mixed(value) and len(value) >= 6
    if label["tag"] or (label["sign"] and (quoted or label[0].endswith("="))):
        return True
    if label["sign"]:
        # After a colon, a plain word is the password only if no sentence goes on from it.
        return alone or not re.fullmatch(r"[^\W\d_]+(?:['’/-][a-z]+)*", value) or bool(_UNLIKE_A_WORD.search(value))
    return mixed or bool(label["verb"] and len(value) >= 6 and _UNLIKE_A_WORD.search(value))


def _is_key(label: re.Match[str], value: str, *, quoted: bool) -> bool:
    """Words such as "token" and "key" are everyday ones in code, so the value itself must look random."""
    if " " in value or label["tag"] or (_NOT_A_KEY.match(value) and not (quoted and _is_mixed(value))):
        return False
    if not label["sign"]:
        return _is_mixed(value) and len(value) >= 16
    return len(value) >= (8 if _is_mixed(value) else 16 if quoted or label[0].endswith("=") else 32)


def _is_mixed(value: str) -> bool:
    return any(char.isdigit() for char in value) and any(char.isalpha() for char in value)


def _ends_a_string(label: re.Match[str]) -> bool:
    """Whether the quote after a label closes the string that the label is in, as in `input("Password: ")`."""
    after = label.string[label.end() : label.end() + 2]
    line = label.string[max(0, label.start() - 100) : label.end()].rpartition("\n")[2]
    return bool(re.fullmatch(r"""["'`][\s),;.+]?""", after)) and line.count(after[0]) % 2 == 1


def _secret_after(label: re.Match[str]) -> tuple[int, int] | None:
    """Where the value that follows a label is, if it is a secret."""
    text, start = label.string, label.end()
    if _ends_a_string(label) or (label["to"] and not _SETTING.search(text, max(0, start - 50), start)):
        return None
    if quoted := _QUOTED.match(text, start, start + 2_000):
        start, end = quoted.span(quoted.lastgroup or 0)
    else:
        bare = _BARE.match(text, start, start + _LOOK_AHEAD)[0]  # type: ignore[index]
        end = start + len(_CLOSERS.sub("", bare, count=1))
        if _CODE.fullmatch(text, start, end) or (label[0][:3].lower() == "pwd" and _FOLDER.fullmatch(text, start, end)):
            return None
    value = text[start:end]
    if len(value) < 4 or _PLACEHOLDER.fullmatch(value.strip()):
        return None
    if label["password"]:
        alone = not text[end : end + 2].strip(" \t").partition("\n")[0]
        secret = _is_password(label, value, quoted=bool(quoted), alone=alone)
    else:
        secret = _is_key(label, value, quoted=bool(quoted))
    if secret and not quoted and len(bare) == _LOOK_AHEAD:
        end = _BARE.match(text, start).end()  # type: ignore[union-attr]
    return (start, end) if secret else None


def _mask_labelled(text: str) -> str:
    kept, done = [], 0
    for label in _LABEL.finditer(text):
        if label.start() >= done and (span := _secret_after(label)):
            kept.append(text[done : span[0]])
            done = span[1]
    return MASK.join([*kept, text[done:]])


def _mask_in_url(match: re.Match[str]) -> str:
    return match[0] if _PLACEHOLDER.fullmatch(match[2]) else match[1] + MASK


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1])) % 10 == 0


def _mask_card(match: re.Match[str]) -> str:
    """One long number in ten has a valid check digit by chance, so what it is called counts for more."""
    before, after = (
        match.string[max(0, match.start() - 40) : match.start()],
        match.string[match.end() : match.end() + 6],
    )
    if _CALLED_A_CARD.search(before):
        return MASK
    in_a_row = match["gap"] and (_MORE_GROUPS.search(before[-6:]) or _MORE_GROUPS.match(after))
    digits = re.sub(r"\D", "", match[0])
    is_card = _ISSUED.fullmatch(digits) and _passes_luhn(digits)
    return MASK if is_card and not in_a_row and not _CALLED_OTHERWISE.search(before) else match[0]


def mask_secrets(text: str) -> str:
    """Replace keys, tokens, passwords and card numbers with `[secret]`. One with no known shape or label is missed."""
    text = _PRIVATE_KEY.sub(MASK, text)
    # Most texts hold few long words and none of the hints, and looking for those is far cheaper than any pattern.
    if _TOKEN.search(" ".join([word for word in text.split() if len(word) >= _SHORTEST_TOKEN])):
        text = _TOKEN.sub(MASK, text)
    if "://" in text and "@" in text:
        text = _IN_URL.sub(_mask_in_url, text)
    lower = text.lower()
    for hint, pattern in _AFTER_A_LEAD:
        if hint in lower:
            text = pattern.sub(rf"\1{MASK}", text)
    if any(hint in lower for hint in _HINTS):
        text = _mask_labelled(text)
    return _DIGITS.sub(_mask_card, text) if _MANY_DIGITS.search(text) else text
