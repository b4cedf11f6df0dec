"""The systemd unit and the sample configuration."""

import re
import subprocess
from pathlib import Path

from captures import insert
from stand_in.proxy import PASSWORD
from support import PROGRAM, ROOT, redoflow, wait_until

SAMPLE = ROOT / "tools/packaging/service/capture.toml"
UNIT = (ROOT / "tools/packaging/service/redoflow@.service").read_text()


def setting(name):
    return re.findall(rf"^{name}=(.*)", UNIT, re.MULTILINE)


def test_the_units_command_runs_with_the_sample(oracle, tmp_path, monkeypatch):
    """With what systemd would put in place. Only the login is overruled."""

    def expanded(text):
        return text.replace("%d", f"{tmp_path}/credentials").replace("%S", str(tmp_path)).replace("%i", "sales")

    insert(oracle, oracle.create_table("SALES", "T", ID="NUMBER"), 1)
    insert(oracle, oracle.create_table("SALES", "TMP_1", ID="NUMBER"), 2)
    assert "-- ok: 1 table is" in redoflow("check", "--config", SAMPLE, *oracle.login()).output.decode()

    monkeypatch.delenv("REDOFLOW_ORACLE_PASSWORD")
    Path("credentials").mkdir()
    for name, path in (each.split(":") for each in setting("LoadCredential")):
        Path("credentials", name).write_text({".toml": SAMPLE.read_text(), ".password": PASSWORD}[Path(path).suffix])
    folder = Path(expanded(*setting("WorkingDirectory")))
    Path(expanded(*setting("StateDirectory"))).mkdir(parents=True)
    program, *arguments = expanded(*setting("ExecStart")).split()
    assert program == "redoflow"
    with subprocess.Popen([PROGRAM, *arguments, *oracle.login()], cwd=folder) as process:
        try:
            wait_until(lambda: process.poll() is not None or any(folder.glob("changes/.*.partial")))
        finally:
            process.terminate()
    assert process.returncode == 0
    (status,) = redoflow("status", "--config", SAMPLE, "--json", cwd=folder).records
    assert (status["state"], status["snapshot_rows"]) == ("stopped", 1)
    assert b'"after":{"ID":1}' in subprocess.check_output(["zstd", "-dc", *folder.glob("changes/*.zst")])


def test_the_keys_that_the_sample_leaves_off_are_options_too(tmp_path):
    whole, count = re.subn(r"^#(?=\w)", "", SAMPLE.read_text(), flags=re.MULTILINE)
    (tmp_path / "whole.toml").write_text(whole)
    assert count > 0
    for command in ("capture", "check"):
        errors = redoflow(command, "--config", tmp_path / "whole.toml", "--password-file", "/dev/null", exit=2).errors
        assert "--user needs a password" in errors
