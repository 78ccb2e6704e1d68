import os
import shutil
import subprocess

import pytest

import sayso
from sayso.rubric import _folders as folders
from tests.support.judges import RUBRIC, scripted_judge

KEY = "-----BEGIN " + "PRIVATE KEY-----\nMIIEvQIBADANBg\n"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def read(path, **options):
    judge = scripted_judge()
    result = sayso.assess_path(path, rubric=RUBRIC, model=judge, **options)
    skipped = {entry.path: entry.reason for entry in result.coverage.skipped}
    return sorted(file for _, file in result.texts), skipped, "".join(judge.prompts)


def test_any_text_file_is_read_and_everything_else_is_listed(tmp_path):
    write(tmp_path, {"outside.txt": "HIDDEN", "elsewhere/a.txt": "HIDDEN"})
    kept = {
        "app.js": "let a",
        "Makefile": "all:",
        "my notes/é.xyz": "text",
        "secrets.py": "import os",
        "env.md": "Env.",
    }
    secret = dict.fromkeys(
        [
            ".env",
            "api/.env.local",
            "prod.env",
            "id_rsa",
            "tls.pem",
            "credentials.json",
            "secrets.prod.yaml",
            "secrets/db.txt",
        ],
        "HIDDEN",
    )
    other = {"logo.png": b"\x89PNG\0\0", "deploy.txt": KEY + "HIDDEN"}
    root = write(tmp_path / "repo", {**kept, **secret, **other, ".git/config": "HIDDEN", ".ssh/config": "HIDDEN"})
    (root / "out.txt").symlink_to(tmp_path / "outside.txt")
    (root / "out").symlink_to(tmp_path / "elsewhere")
    (root / "loop").symlink_to(root)
    (root / "settings.txt").symlink_to(".env")
    os.mkfifo(root / "pipe")
    files, skipped, prompts = read(root)
    assert files == sorted(kept) and "HIDDEN" not in prompts
    assert skipped == {
        **dict.fromkeys([*secret, "deploy.txt", ".ssh/"], "secret"),
        **dict.fromkeys(["out.txt", "out", "loop", "settings.txt"], "link"),
        "logo.png": "binary",
        ".git/": "tool folder",
        "pipe": "special file",
    }


def test_a_file_in_a_windows_code_page_is_read(tmp_path):
    files, _, prompts = read(write(tmp_path / "repo", {"old.txt": "The café opens at nine.".encode("cp1252")}))
    assert files == ["old.txt"] and "The café opens at nine." in prompts


IGNORING = {
    ".gitignore": "\ufeff*.log\r\n/top.txt\r\nbuild/\r\n!keep.log\r\n# note\r\n\r\n"
    "docs/**/draft*\n!\nlib/*\n!lib/own/\n",
    "src/.gitignore": "!debug.log\n/local.py\n*.tmp\nbad\\\n",
    **dict.fromkeys(["a.log", "keep.log", "top.txt", "a.tmp", "build/keep.log", "docs/a/draft.md", "docs/a/b.md"], "x"),
    **dict.fromkeys(
        ["src/top.txt", "src/debug.log", "src/b.log", "src/local.py", "src/x/local.py", "src/x/a.tmp"], "x"
    ),
    **dict.fromkeys(["src/build", "lib/vendor/a.js", "lib/own/a.js", "lib/own/a.log"], "x"),
}


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("folder", [".", "src", "src/x", "lib", "lib/own"])
def test_gitignore_is_read_as_git_reads_it(tmp_path, folder):
    write(tmp_path, IGNORING)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=tmp_path / folder, check=True, capture_output=True, text=True).stdout
    files, skipped, _ = read(tmp_path / folder)
    assert files == sorted(listed.splitlines()) and "ignored" in skipped.values()


def test_an_ignored_folder_is_read_when_it_is_named_and_other_rules_still_hold(tmp_path):
    write(tmp_path, {".git/HEAD": "x", ".gitignore": "build/\n*.log\n", "build/a.md": "A.", "build/b.log": "B."})
    assert read(tmp_path / "build")[:2] == (["a.md"], {"b.log": "ignored"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_gives_the_same_citations_however_it_was_saved(tmp_path, encoding, newline):
    text = "# Café\n\nIt works well. 测试通过。\n"
    write(tmp_path, {"a.py": "x = 1", "docs/a b.md": text.replace("\n", newline).encode(encoding)})
    for path, name in ((tmp_path, "docs/a b.md"), (tmp_path / "docs/a b.md", "a b.md")):
        result = sayso.assess_path(path, rubric=RUBRIC, model=scripted_judge(cite="测试"))
        [cited] = result.evidence_citations[0].citations
        assert (cited.location, cited.start, cited.quote) == (f"{name}:3", text.index("测"), "测试通过。")
        assert result.texts["target", name] == text


def test_context_may_be_a_glob_which_leaves_out_secrets(tmp_path):
    write(
        tmp_path,
        {"a.md": "A.", **{f"notes/{index}.md": f"Note {index}." for index in range(7)}, "notes/a.pem": "HIDDEN"},
    )
    _, skipped, prompts = read(tmp_path / "a.md", context_path=tmp_path / "notes" / "*")
    assert "Note 6." in prompts and "HIDDEN" not in prompts and list(skipped.values()) == ["secret"]


def test_a_glob_follows_no_link(tmp_path):
    write(tmp_path, {"a.md": "A.", "out/x.md": "HIDDEN", "notes/in/b.md": "Seen.", "notes/.git/c.md": "HIDDEN"})
    (tmp_path / "notes/link").symlink_to(tmp_path / "out")
    for pattern in ("notes/*/*.md", "notes/**/*.md", "notes/**"):
        prompts = read(tmp_path / "a.md", context_path=tmp_path / pattern)[2]
        assert "Seen." in prompts and "HIDDEN" not in prompts


def test_what_cannot_be_read_is_an_error_that_names_the_cause(tmp_path, monkeypatch):
    write(tmp_path, {"only/logo.png": b"\0\1\0\0", "a.md": "A.", "b.md": "B."})
    monkeypatch.setattr(folders, "MAX_FILES", 2)
    for path, options, cause in [
        (tmp_path / "gone.md", {}, "No such file"),
        (tmp_path / "only", {}, r"no text file.*logo.png \(binary\)"),
        (tmp_path / "only/logo.png", {}, "binary"),
        (tmp_path / "a.md", {"context_path": tmp_path / "gone*.md"}, "No such file"),
        (tmp_path, {}, "limit of 2 files"),
        ("", {}, "empty"),
    ]:
        with pytest.raises(sayso.AssessmentError, match=cause) as caught:
            read(path, **options)
        assert caught.value.stage == "input"
