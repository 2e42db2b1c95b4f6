"""Runs the tilecheck program from a test."""

import json
import subprocess

EXIT_CODES = {"agree": 0, "mismatch": 1, "crash": 1, "error": 2, "undefined": 3, "inconclusive": 4}


def answer(*words, env=None):
    """The JSON answer, which must be all of standard output and go with the exit code."""
    command = ["tilecheck", *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    result = json.loads(done.stdout)
    assert done.returncode == EXIT_CODES[result["verdict"]], done
    assert "\n" not in result["message"]
    return result


def expect(verdict, text, *words, env=None):
    result = answer(*words, env=env)
    assert result["verdict"] == verdict and text in result["message"], (words, result)
    return result
