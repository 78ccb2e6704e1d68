"""The credentials here are made up, and are assembled so that no scanner mistakes them for real ones."""

import json
import random
import re
import string

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sayso._secrets import mask_secrets

BODY = "a1B2c3D4e5" * 4
PREFIXES = "sk- sk-proj- sk-ant-api03- sk_live_ ghp_ github_pat_ glpat- xoxb- AIza hf_ npm_ gsk_ lsv2_pt_ llx- whsec_"


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + BODY for prefix in PREFIXES.split()),
        "xoxb-" + BODY[:10],
        "AKIA" + "A1B2" * 4,
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{BODY}\n{BODY}\nab==\n-----END RSA PRIVATE KEY-----",
        f"-----BEGIN PRIVATE {'KEY'}-----\\n{BODY}\\n-----END PRIVATE KEY-----",
        f"-----BEGIN OPENSSH PRIVATE {'KEY'}-----\n{BODY}",
    ],
)
def test_known_shapes_are_masked_wherever_they_stand(secret):
    assert mask_secrets(f"Use ({secret}) instead.") == "Use ([secret]) instead."
    assert mask_secrets(f"密钥是{secret}，谢谢") == "密钥是[secret]，谢谢"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("postgresql://ann:{}@db.example/app", "p@ss"),
        ("https://hooks.slack.com/services/{}", BODY),
        ("https://x.example/?X-Amz-Signature={}&a=1", BODY),
        ('"one\\n{}"', "ghp_" + BODY),
        ("redis://:{}@cache", "swordfish"),
        ("curl -H 'Authorization: Basic {}' x", "YW5uOnB3ZA=="),
        ("send Bearer {} with it", BODY),
        ("export DB_PASSWORD={} && run", "swordfish"),
        ('{{"password": "{}", "a": 1}}', "correct horse battery"),
        ('{{\\"api_key\\": \\"{}\\"}}', BODY),
        ("password: {}", "hunter2"),
        ("password={}", "supersecret"),
        ("password={}", "mypassword"),
        ("password: {}", "swordfish"),
        ("My password is {}.", "hunter2!"),
        ("mysql --password {} app", "hunter22"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJal/" + BODY),
        ("the API key is {}, thanks", BODY),
        ("apiKey = '{}'", "abcd1234"),
        ("https://x.example/?token={}&page=2", BODY),
        ("password={}", "$ecret99!"),
        ("password={}", "P&ssw0rd99"),
        ('{{"password": "{}"}}', "S3cret(pw)"),
        ('{{"password":"{}","user":"ann"}}', 'S3\\"cret'),
        ("Pwd={};", "S3cretpw"),
        ("Server=db;Pwd={};Database=app", "S3;cret,pw"),
        ("**Password:** {}", "S3cretpw"),
        ("**Password**: `{}`", "S3cretpw"),
        ("postgres://u:{}@h/db", "S3cret/pw"),
        ("smtp://ann@x.example:{}@mail.example:587", "S3cretpw"),
        ("https://x.example/?password={}&user=ann", "P&ssw0rd99"),
        ("<password>{}</password>", "swordfish"),
        ("config['password'] = '{}'", "it's S3cret"),
        ('{{"cmd":"login password={}","cwd":"/app"}}', "S3cret(pw"),
        ("The password for the router is “{}”.", "S3cretpw"),
        ("I changed my password to {} today", "hunter22"),
        ("the passcode is {}, thanks", "847291"),
        ("密码：{}，谢谢", "S3cretpw"),
        ('SECRET_KEY = "{}"', "django(insecure-8x!k2"),
        ("password={} next", "a1&" * 200),
        ("CVV: {}", "123"),
        ("curl -u ann:{} https://x.example", "swordfish"),
        ("curl --user 'ann@x.example:{}' x", "hunter2!"),
        ("-H 'Cookie: theme={}' x", f"dark; session={BODY}"),
    ],
)
def test_a_labelled_value_is_masked_and_the_rest_is_kept(template, secret):
    assert mask_secrets(template.format(secret)) == template.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong, and the token is expired.",
        "Ask for the password before the secret santa draw.",
        "max_tokens=1024, token: str, password: str, token = lexer.next_token()",
        'api_key=os.environ["API_KEY"], password=$DB_PASSWORD, token=${TOKEN}, password=None, secret: <yours>',
        "connect(password=password)",
        "commit 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b, id 123e4567-e89b-12d3-a456-426614174000",
        "the task-management-dashboard-v2-component and sk-learn-compatible-estimators",
        "https://example.org:8080/a@b and git@example.org:ann/repo",
        "Bearer tokens are sent in a header. test_pass: 14 passed",
        "token: src/lexer/token.py",
        "curl -u ann:$PASSWORD x; docker run -u 1000:1000 app",
        "Cookie: flavour=chocolate, please",
        'password = input("Password: ").strip(); print("password=" + password + "!")',
        "password = getpass(); self.password = new_password; password: Optional[str] = None",
        'password=request.form.get("pw"), pwd = os.getcwd(), password = b64decode(data), password: SecretStr',
        'password: "{{ vault_password }}", password="${DB_PASS}", password=<your password>, f"password={password!r}"',
        "PWD=/home/ann OLDPWD=/tmp docker run -v $PWD:/app -v $(pwd):/src app",
        r"Auth{Username: user, Password: pass}\n\treturn; printf 'password=YOUR_TOKEN\n\n'",
        "--- PASS: TestLogin2 (0.01s)",
        "Password: the one that you chose. The password is case-sensitive. Send the password to user123.",
        "http://localhost:3000/@vite/client, postgres://u:${PASSWORD}@h/db, ssh://git@x.example:ann/repo@v1",
        # Each of these numbers has a card's first digits and a valid check digit.
        "Order 4111111111111111, order no. 4111-1111-1111-1111, tracking number: 5555555555554444, #4111111111111111",
        '{"order_id": 4111111111111111, "cardId": "4111111111111111", "ratio": 0.4111111111111111}',
        "ORD-4111111111111111, x4111111111111111, /orders/4111111111111111, 41111111111111110000",
        "ports 4111 1111 1111 1111 8080, IBAN DE89 4111 1111 1111 1111 00",
        # And these have not.
        "4111111111111112, 1700000000000, 112-1234567-1234567, +49 1512 3456 7890, 2019 2020 2021 2022, 9780306406157",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_secrets(text) == text


_FORMS = [
    lambda password: f"export DB_PASSWORD={password} && run",
    lambda password: f"Server=db;Pwd={password};Database=app",
    lambda password: f"**Password:** {password}",
    lambda password: f"password: {password}\nuser: ann",
    lambda password: f"My password is {password} for now",
    lambda password: f"postgres://ann:{password}@db/app",
    lambda password: f"connect(password={password!r})",
    lambda password: json.dumps({"password": password, "user": "ann"}),
    lambda password: json.dumps(json.dumps({"password": password})),
]
_PRINTABLE = string.ascii_letters + string.digits + string.punctuation


@given(
    st.sampled_from(_FORMS), st.text(_PRINTABLE.replace("=", ""), min_size=1, max_size=12), st.sampled_from("!#%&+?^|~")
)
def test_a_labelled_password_is_masked_whole_whatever_is_inside_it(form, middle, symbol):
    """Only what reads as the start of another field ends it, such as `&user=`."""
    password = f"Z7{symbol}{middle}q9"
    assume(not re.search(r"""://|["'][\]}]*,\\?["'{]|</\w+>|\\n\\[nt]""", password))
    # `repr` chooses its quotes by the password.
    assert mask_secrets(form(password)).replace("'", '"') == form("[secret]").replace("'", '"')


@pytest.mark.parametrize("form", _FORMS)
def test_hardly_any_random_password_leaves_four_characters(form):
    """A few read as code or as a plain word."""
    dice = random.Random(0)
    passwords = ["".join(dice.choices(_PRINTABLE, k=dice.randint(10, 20))) for _ in range(500)]
    masked = {password: mask_secrets(form(password)) for password in passwords}
    leaked = [each for each in passwords if any(each[at : at + 4] in masked[each] for at in range(len(each) - 3))]
    assert len(leaked) <= 5


@pytest.mark.parametrize(
    "number",
    [
        *("4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "2223003122003222", "6011111111111117"),
        *("3782 822463 10005", "378282246310005", "3056 930902 5904", "3566002020360505", "6200000000000005"),
    ],
)
@pytest.mark.parametrize("template", ["No, use {}.", "Refund order 1234 to {} 12/29", "请用{}付款", '{{"pan": "{}"}}'])
def test_a_card_number_is_masked(template, number):
    assert mask_secrets(template.format(number)) == template.format("[secret]")


@pytest.mark.parametrize("template", ["my card is {}", "Card no.: {}", "card_number={}", "Visa {}"])
def test_a_number_that_is_called_a_card_is_masked_even_with_a_typo(template):
    assert mask_secrets(template.format("4111 1111 1111 1112")) == template.format("[secret]")


_PIECES = st.sampled_from(["password", "token", "=", ": ", '"', " ", "://", "@", "sk-", "Bearer ", BODY, "\n", "x."])


@given(st.lists(_PIECES, max_size=10).map("".join))
def test_masking_twice_changes_nothing_more(text):
    once = mask_secrets(text)
    assert mask_secrets(once) == once
