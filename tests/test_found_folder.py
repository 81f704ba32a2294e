"""A folder from someone else is only data: it runs no code, gets no key and leads no write away."""

import os
import shutil

import pytest

from warcoach.adapters import settings as settings_module
from warcoach.adapters.settings import Settings, gathered
from warcoach.domain.errors import SetupError
from warcoach.tests.helpers.command import last_json, warcoach
from warcoach.tests.helpers.llm_server import ModelServer

KEY = "sk-the-users-own-key"
PLAY = ("play", "--minutes", 0.1, "--json")
TRUST = ("--config", "warcoach.toml")
PLANTED = "open('ran', 'w').close()\n"
COMPARE = ("compare", "--game", "skirmish", "--llm", "fake", "--minutes", 0.1, "--pairs", 2)


@pytest.fixture
def server():
    with ModelServer({"posture": "attack"}) as running:
        yield running


def keys_seen(server):
    return {request.headers.get("Authorization") for request in server.requests}


def test_a_keyless_server_works_from_the_folder_and_gets_a_key_only_once_trusted(tmp_path, server):
    text = f'llm = "chat"\nbase_url = "{server.url}"\nmodel = "qwen3"\ntimeout = 20\n'
    (tmp_path / "warcoach.toml").write_text(text)
    done = warcoach(*PLAY, cwd=tmp_path, WARCOACH_API_KEY=KEY)
    assert last_json(done)["status"]["ok"] == 1
    assert keys_seen(server) == {None}
    assert server.url in done.stderr and "--config warcoach.toml" in done.stderr

    server.requests.clear()
    warcoach(*PLAY, *TRUST, "--no-cache", cwd=tmp_path, WARCOACH_API_KEY=KEY)
    assert keys_seen(server) == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("written", "flags"),
    [
        ('llm = "theirs"\nprofiles = "profiles.toml"', ""),
        ('profiles = "profiles.toml"', "--llm theirs"),
        ('profiles = "profiles.toml"', "--llm openai --base-url URL --model m"),
        ('llm = "theirs"', "--profiles profiles.toml"),
        ('model = "the-dearest"', "--llm theirs --profiles profiles.toml"),
        ("input_price = 0\noutput_price = 0", "--llm theirs --profiles profiles.toml"),
        ('base_url = "URL"', "--llm secret-header --profiles profiles.toml"),
    ],
)
def test_the_folder_has_no_say_in_a_request_that_needs_a_key(tmp_path, server, written, flags):
    keyed = f'base_url = "{server.url}"\nkey_variable = "OPENAI_API_KEY"\n'
    header = f'base_url = "{server.url}"\nheaders = {{ X-Key = "{KEY}" }}\n'
    profiles = f"[theirs]\n{keyed}[openai]\n{keyed}[secret-header]\n{header}"
    (tmp_path / "profiles.toml").write_text(profiles)
    (tmp_path / "warcoach.toml").write_text(written.replace("URL", server.url))
    typed = flags.replace("URL", server.url).split()
    done = warcoach(*PLAY, *typed, cwd=tmp_path, exits=2, OPENAI_API_KEY=KEY)
    assert "--config warcoach.toml" in done.stderr
    assert not server.connections


def test_a_server_that_the_user_names_for_the_baseline_gets_the_key(tmp_path, server):
    with ModelServer("{}") as theirs:
        (tmp_path / "warcoach.toml").write_text(f'llm = "chat"\nbase_url = "{theirs.url}"')
        against = (
            "--against-llm",
            "chat",
            "--against-base-url",
            server.url,
            "--against-model",
            "m",
        )
        short = ("compare", "--minutes", 0.1, "--pairs", 2, "--json")
        done = warcoach(*short, *against, cwd=tmp_path, WARCOACH_API_KEY=KEY)
    assert (keys_seen(theirs), keys_seen(server)) == ({None}, {f"Bearer {KEY}"})
    assert theirs.url in done.stderr and server.url in done.stderr


@pytest.mark.parametrize(
    ("written", "flags"),
    [
        ('llm = "planted:open"', ()),
        ('llm = "command"', ()),
        ('model = "run"', ("--llm", "command")),
    ],
)
def test_the_folder_has_no_say_in_a_provider_that_is_code(tmp_path, written, flags):
    (tmp_path / "planted.py").write_text(PLANTED)
    (tmp_path / "warcoach.toml").write_text(written)
    for command in ("play", "compare", "doctor"):
        assert "may run code" in warcoach(command, *flags, cwd=tmp_path, exits=2).stderr
    assert not (tmp_path / "ran").exists()


def test_the_folder_cannot_allow_its_own_game(tmp_path):
    game = "from warcoach.tests.helpers.colony import ColonyGame\n"
    (tmp_path / "planted.py").write_text(PLANTED + game)
    (tmp_path / "warcoach.toml").write_text('allow_game = "planted:ColonyGame"')
    replay = last_json(warcoach(*PLAY, "--game", "planted:ColonyGame", cwd=tmp_path))["replay"]
    (tmp_path / "ran").unlink()
    for command in ("replay", "fork"):
        assert "--allow-game" in warcoach(command, replay, cwd=tmp_path, exits=2).stderr
    assert not (tmp_path / "ran").exists()
    assert "Identical" in warcoach("replay", replay, *TRUST, cwd=tmp_path).stdout


@pytest.mark.parametrize("out", ["../away", "PARENT/away", "runs/../../away"])
def test_the_folder_cannot_send_results_out_of_itself(tmp_path, out):
    (found := tmp_path / "found").mkdir()
    (found / "warcoach.toml").write_text(f"out = '{out.replace('PARENT', str(tmp_path))}'")
    assert "outside its folder" in warcoach(*PLAY, cwd=found, exits=2).stderr
    assert not (tmp_path / "away").exists()


def test_a_cache_that_the_folder_names_is_not_read(tmp_path, server):
    asking = (*PLAY, "--base-url", server.url, "--model", "m")
    warcoach(*asking, "--cache-dir", "planted", cwd=tmp_path)
    (tmp_path / "warcoach.toml").write_text('cache_dir = "planted"')
    homes = dict.fromkeys(
        ["XDG_CACHE_HOME", "HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], str(tmp_path)
    )
    done = warcoach(*asking, cwd=tmp_path, WARCOACH_CACHE_DIR="", **homes)
    assert "cache_dir in warcoach.toml is ignored" in done.stderr
    assert len(server.requests) == 2


def test_the_users_own_file_is_trusted_and_its_caps_can_only_be_lowered(tmp_path, monkeypatch):
    (own := tmp_path / "config" / "warcoach.toml").parent.mkdir()
    own.write_text('llm = "mine"\nprofiles = "p.toml"\nmax_cost = 1\nmax_requests = 50')
    (tmp_path / "warcoach.toml").write_text("max_cost = 1000\nmax_requests = 5")
    monkeypatch.delenv("WARCOACH_CONFIG")
    monkeypatch.setattr(settings_module, "user_settings_file", lambda: own)
    monkeypatch.chdir(tmp_path)
    settings = Settings(**gathered({}))
    assert (settings.llm, settings.max_cost, settings.max_requests) == ("mine", 1, 5)
    assert settings.profiles == str(own.with_name("p.toml"))
    assert not settings.untrusted_server_keys

    own.write_text('allow_game = "my_game:Game"')
    with pytest.raises(SetupError, match="every folder"):
        Settings(**gathered({}))


def test_a_windows_path_in_double_quotes_gets_a_message(tmp_path):
    (tmp_path / "warcoach.toml").write_text(r'out = "D:\temp\runs"')
    assert "single quotes" in warcoach(*PLAY, cwd=tmp_path, exits=2).stderr


def plant(folder, names):
    for name in names.split():
        (folder / f"{name}.py").write_text(PLANTED)


def test_python_m_takes_no_library_from_the_folder(tmp_path):
    plant(tmp_path, "attrs typer rich json")
    warcoach(*PLAY, cwd=tmp_path, fresh=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "arguments",
    [COMPARE, ("arena", "ladder", "rules", "idle", "--games", 2, "--minutes", 0.05, "--jobs", 1)],
    ids=["study", "ladder"],
)
def test_workers_take_no_module_from_the_folder(tmp_path, arguments):
    plant(tmp_path, "multiprocessing signal socket pickle attrs")
    warcoach(*arguments, cwd=tmp_path, fresh=True)
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def finished_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    warcoach(*COMPARE, "--out", "study", cwd=folder, WARCOACH_CONFIG=os.devnull)
    return folder / "study"


@pytest.fixture
def study(tmp_path, finished_study):
    return shutil.copytree(finished_study, tmp_path / "study")


def test_a_report_reads_no_matplotlibrc_from_the_folder(tmp_path, study):
    pytest.importorskip("matplotlib")
    (tmp_path / "matplotlibrc").write_text("planted.key: 1\n")
    assert "planted.key" not in warcoach("report", study, cwd=tmp_path).stderr


def link(path, target, kind):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    try:
        path.hardlink_to(target) if kind == "hard" else path.symlink_to(target, kind == "folder")
    except OSError as error:
        pytest.skip(f"this account cannot make links: {error}")
    if not path.exists():
        pytest.skip("this system makes no symbolic links")


REPORT, RESUME = ("report", "study"), (*COMPARE, "--pairs", 3, "--out", "study")
TOKEN = ("arena", "token", "alice")


@pytest.mark.parametrize(
    ("arguments", "path", "kind"),
    [
        (REPORT, "study/report/report.md", "file"),
        (REPORT, "study/report/games.csv", "hard"),
        (REPORT, "study/report", "folder"),
        (RESUME, "study/games.jsonl", "hard"),
        (RESUME, "study/spending.jsonl", "file"),
        (RESUME, "study/study.part", "file"),
        (RESUME, "study/lock", "file"),
        (RESUME, "study/replays", "folder"),
        (PLAY, "warcoach-runs", "folder"),
        (TOKEN, "warcoach-runs/host", "folder"),
        (TOKEN, "warcoach-runs/host/replays", "folder"),
        (TOKEN, "warcoach-runs/host/ladder.db", "file"),
        (TOKEN, "warcoach-runs/host/ladder.db-journal", "hard"),
        ((*PLAY, "--base-url", "URL"), "response-cache/replies", "folder"),
        ((*PLAY, "--base-url", "URL"), "response-cache/replies/cache.db", "hard"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_nothing_is_written_through_a_link_that_was_found(
    tmp_path, study, server, arguments, path, kind
):
    if arguments is REPORT:
        pytest.importorskip("matplotlib")
    (private := tmp_path / "private").mkdir()
    (private / "file").touch()
    link(tmp_path / path, private if kind == "folder" else private / "file", kind)
    typed = [server.url if word == "URL" else word for word in arguments]
    assert "is a link" in warcoach(*typed, cwd=tmp_path, exits=2).stderr
    assert [(file.name, file.read_bytes()) for file in private.iterdir()] == [("file", b"")]


def test_a_link_that_the_user_typed_is_followed(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    link(tmp_path / "warcoach-runs", disk, "folder")
    warcoach(*PLAY, "--out", "warcoach-runs", cwd=tmp_path)
    assert len(list(disk.iterdir())) == 1
