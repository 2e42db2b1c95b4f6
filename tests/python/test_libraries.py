"""The tuning caches of kernel libraries. These stand-ins have only the names that are patched."""

FILES = {
    "flag_gems/__init__.py": "import os; URL = os.getenv('FLAGGEMS_DB_URL')",
    "flag_gems/utils/libentry.py": """
class LibEntry:
    kernel_cache = ({"key": "kernel"},)
    def run(self): return len(self.kernel_cache[0])
""",
    "helion/_compat.py": "def get_device_name(device=None): return 'shortened'",
}
SCRIPT = """
    import os, torch, tilecheck
    os.environ["FLAGGEMS_DB_URL"] = "sqlite:///measured.db"
    import flag_gems.utils.libentry
    from helion._compat import get_device_name

    open(flag_gems.URL.removeprefix("sqlite:///"), "w").close()
    assert "tilecheck" in get_device_name(torch.device("cuda"))
    assert get_device_name(torch.device("cpu")) == "shortened"

    entry = flag_gems.utils.libentry.LibEntry()
    assert entry.run() == 1
    tilecheck.enable(all_configs=True)
    assert entry.run() == 0
"""


def test_their_caches_get_no_untimed_choice_and_hide_no_configuration(python, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    done = python(SCRIPT, "-m", "tilecheck", "script.py")
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.rglob("*.db"))
