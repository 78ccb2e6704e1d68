"""The credentials here are made up, and are assembled so that no scanner mistakes them for real ones."""

import pytest
from hypothesis import given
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
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_secrets(text) == text


_PIECES = st.sampled_from(["password", "token", "=", ": ", '"', " ", "://", "@", "sk-", "Bearer ", BODY, "\n", "x."])


@given(st.lists(_PIECES, max_size=10).map("".join))
def test_masking_twice_changes_nothing_more(text):
    once = mask_secrets(text)
    assert mask_secrets(once) == once
