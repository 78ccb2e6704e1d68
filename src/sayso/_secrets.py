"""Mask strings that look like credentials. Every pattern runs in time linear in the text."""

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
    ("://", re.compile(r"(://[^\s:/@]{0,200}+:)(?![$<{\[*])[^\s/]{1,200}(?=@)")),
    ("hooks", re.compile(r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{20,}+")),
    (
        "authorization",
        re.compile(r"(?i)(\bauthorization[\"']?[ \t]{0,4}[:=][ \t]{0,4}[\"']?(?:bearer|basic|token) )[\w.~+/=-]{8,}+"),
    ),
    ("bearer ", re.compile(r"(\b[Bb]earer )(?=[\w.~+/=-]{0,60}?\d)[\w.~+/=-]{16,}+")),
    ("curl ", re.compile(r"((?<!\S)(?:-u ?|--user[ =])[\"']?[\w.@-]{1,100}+:)(?![$<{\[*]|\d++\s)[^\s\"']{4,200}+")),
    ("cookie:", re.compile(r"(?i)(\bcookie: ?[\w.-]{1,100}+=)(?=[^\n\"']{0,200}?[\w%+/-]{16})(?!\[secret)[^\n\"']++")),
    ("sig", re.compile(r"([?&](?:sig|signature|X-Amz-Signature|X-Goog-Signature)=)[\w%+/=-]{16,}+")),
)

_LABELS = ("pass", "pwd", "secret", "token", "credential", "key")
_ASSIGNMENT = re.compile(
    r"""(?=[-_pstcaelm])(?P<lead>
        (?: (?P<password>pass(?:word|wd|phrase)|[_-](?:pass|pwd))
          | secret(?:[_-]?key(?:[_-]?base)?)? | token | credentials?
          | (?:api|access|private|account|signing|encryption|license|master)[_ -]?key )
        (?: \\?["']?[ \t]{0,4}(?P<sign>=>|:=|[:=])[ \t]{0,4} | [ ]is[ ] | [ ] )
        (?P<quote>\\?["'`])?
    )
    (?P<value>(?(quote)[^\n"'`\\]{4,2000}+|[^\s"'`,;&\\]{4,2000}+))""",
    re.VERBOSE | re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"""\$[{(] | \$[A-Z_][A-Z_0-9]*+$ | [<{\[*%(=] | ~/
      | \$?(?:[a-z]++_)?(?:password|passwd|pwd|token)$
      | \.{0,2}/[a-z.]+/ | https?:// | [\w.]++[(\[] | [A-Za-z_]++(?>(?:\.[A-Za-z_]\w*+)+)$
      | [A-Z]++(?>(?:_[A-Z]++)+)$
      | (?i:none|null|true|false|undefined|str|string|bytes|required|optional|pass|wrong|missing|invalid)\W*+$""",
    re.VERBOSE,
)


def _mask_assignment(match: re.Match[str]) -> str:
    value = match["value"] if match["quote"] else match["value"].rstrip(".)]}:?")
    if _REFERENCE.match(value):
        return match[0]
    mixed = any(char.isdigit() for char in value) and any(char.isalpha() for char in value)
    assigned = bool(match["sign"]) and (bool(match["quote"]) or match["lead"].endswith("="))
    if match["password"]:
        # After a colon, a plain word is the password only if no sentence goes on from it.
        alone = not match.string[match.end() : match.end() + 2].strip(" \t").partition("\n")[0]
        secret = assigned or (mixed and len(value) >= 6) or (bool(match["sign"]) and (alone or not value.isalpha()))
    else:
        # "token" and "key" are everyday words in code, so the value itself must look random.
        long = bool(match["sign"]) and len(value) >= (16 if assigned else 32)
        secret = " " not in value and (long or (mixed and len(value) >= (8 if match["sign"] else 16)))
    return match["lead"] + MASK + match["value"][len(value) :] if secret else match[0]


def mask_secrets(text: str) -> str:
    """Replace keys, tokens and passwords with `[secret]`. A credential with no known shape and no label is missed."""
    text = _PRIVATE_KEY.sub(MASK, text)
    # Most texts hold few long words and none of the hints, and looking for those is far cheaper than any pattern.
    if _TOKEN.search(" ".join([word for word in text.split() if len(word) >= _SHORTEST_TOKEN])):
        text = _TOKEN.sub(MASK, text)
    lower = text.lower()
    for hint, pattern in _AFTER_A_LEAD:
        if hint in lower:
            text = pattern.sub(rf"\1{MASK}", text)
    return _ASSIGNMENT.sub(_mask_assignment, text) if any(label in lower for label in _LABELS) else text
