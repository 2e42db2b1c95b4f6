# Campaigns on fixed cases, so that they have findings.
# RUN: %python %s %t
from fixtures import AMD_CRASH, LATE_CRASH, UNFENCED, UNKNOWN, WRONG_PASS, WRONG_PTX, mock_gpu, poke
from golden import golden


@golden
def scenarios(check):
    def campaign(name, against, cases, env=None, known="", folder=None):
        words = f"{folder or name} {len(cases.split())} 1 '{against}' 45 '{known}' {cases}"
        check(name, words, env, program="fixed-campaign")

    gpu = mock_gpu()
    poke("right")
    poke("wrong", stored=8)
    poke("stray", index=4)
    poke("fault", name="fault")
    poke("unknown", before=UNKNOWN)
    poke("unfenced", before=UNFENCED)

    cases = f"{LATE_CRASH} {WRONG_PASS} right stray unknown absent {LATE_CRASH}"
    campaign("passes", "passes", cases)
    check("passes-report", "report passes")
    check("passes-replay", "replay passes -j 1")
    campaign("suppressed-later", "passes", f"{cases} {LATE_CRASH}", known="*", folder="passes")
    campaign("internal", "passes", "abort")
    campaign("nothing-judged", "passes", "stray")

    campaign("emulator", "emulator", WRONG_PTX)
    check("emulator-report", "report emulator")
    campaign("emulator-blames-pass", "emulator", f"{WRONG_PASS} right", known="*")
    campaign("default", "", f"{WRONG_PTX} {WRONG_PASS} {AMD_CRASH} right", known="*")

    campaign("gpu", "", "right wrong unfenced fault", gpu, known="failure on the GPU")
    check("gpu-report", "report gpu")
