# The var_mean and mma-reduce families pass through the emulator for both of AMD's targets.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
from emulating import corpus
from harness import answer

for target in ("hip:gfx942", "hip:gfx950"):
    for family in (corpus / "var_mean", corpus / "mma-reduce"):
        result = answer("replay", family, "--against", "emulator", "-j", 2, "--target", target)
        assert result["verdict"] == "agree", result
        assert len(result["cases"]) == len(list(family.iterdir())), result
        for row in result["cases"]:
            (each,) = row["results"]
            assert each["origin"]["target"] == target and each["emulator"]["instructions"] > 0, row
            assert "has not been held against a GPU" in each["detail"], row
