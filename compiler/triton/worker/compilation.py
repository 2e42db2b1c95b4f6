"""One request, as the forked copy does it."""

from __future__ import annotations

import functools
import inspect
import itertools
import re
from pathlib import Path
from typing import Any

from .assemblers import assemble_otherwise, tritons_command
from .launch import describe, parameter_bytes
from .options import backend_for, checked_options, options_in_effect, switched
from .protocol import SOURCE_NAME, Json, RefusalError, Target, enter_stage, triton_release
from .tracing import LOCATION, StopError, Tracer
from .unoptimised import skip_passes_on_ir, without_optimised_codegen


@functools.cache
def tools_for(target: Target) -> tuple[Any, Any]:
    """A backend and a context. Asked for before the fork, every copy starts with fresh ones."""
    from triton._C.libtriton import ir

    backend, context = backend_for(target), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    return backend, context


def check_gluon_ops(module: Any) -> None:
    """A kernel from a later release may have an op that this one reads, but not in Gluon."""
    if triton_release() < (3, 6) and "tt.make_tensor_descriptor" in str(module):
        raise RefusalError("inconclusive", "Gluon cannot make descriptors before Triton 3.6")


class Compilation:
    """Runs the stages itself: `triton.compile` would skip the stage that the IR is written in,
    hash the whole compiler, and write to the cache."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.target = Target(**request["target"])
        self.backend, self.context = tools_for(self.target)
        self.is_gluon = False

    def parse(self) -> Any:
        from triton._C.libtriton import ir

        module = ir.parse_mlir_module(SOURCE_NAME, self.context)
        module.context = self.context
        return module

    def generic_form(self) -> str:
        """MLIR prints a module that does not verify in generic form. Aliases are written out, since
        a reader cannot find them inside a type that it does not know."""
        from triton._C.libtriton import ir

        module = self.parse()
        module.set_attr("zz", ir.builder(self.context).get_int32_attr(1))
        text = re.sub(r", zz = 1 : i32|zz = 1 : i32", "", LOCATION.sub("", str(module)))
        while alias := re.match(r"([#!][\w.]+) = (.*)\n", text):
            text = alias[2].join(re.split(re.escape(alias[1]) + r"(?![\w.])", text[alias.end() :]))
        return text

    def isolate_entry(self, module: Any) -> tuple[Any, str]:
        """Triton compiles a module with one public function, so the others are made private."""
        from triton._C.libtriton import ir, passes

        function = re.compile(r'^(\s*tt\.func) (?:public )?@("[^"]*"|[^(]+)', re.MULTILINE)
        text = str(module)
        names = [name.strip('"') for _, name in function.findall(text)]
        entry = self.request["entry"] or (names[0] if len(names) == 1 else "")
        if entry not in names:
            listed = ", ".join(names) or "none"
            raise RefusalError("error", f'set "entry" to one of the public functions: {listed}')
        if len(names) > 1:

            def hide(match: re.Match[str]) -> str:
                is_entry = match[2].strip('"') == entry
                return match[0] if is_entry else f"{match[1]} private @{match[2]}"

            Path(SOURCE_NAME).write_text(function.sub(hide, text), encoding="utf-8")
            module = self.parse()
            manager = ir.pass_manager(self.context)
            passes.common.add_symbol_dce(manager)
            try:
                manager.run(module, "isolate_entry")
            except TypeError:  # Before 3.6 a run has no name.
                manager.run(module)
        return module, entry

    def options_in_layouts(self, module: Any) -> Json:
        """What TTGIR has already fixed. Nothing for TTIR."""
        text = str(module)
        warps = module.get_int_attr("ttg.num-warps")
        # All the layouts of Gluon's IR may still be automatic.
        if not self.is_gluon and "#ttg." not in text and (warps is None or "tensor<" in text):
            return {}
        if warps is None:
            raise RefusalError("layouts", 'this TTGIR lacks the module attribute "ttg.num-warps"')
        laid_out_for = re.search(r'ttg\.target"? = "([^"]*)"', text)
        if laid_out_for and laid_out_for[1] != self.target.name:
            raise RefusalError("layouts", f"this TTGIR is laid out for {laid_out_for[1]}")
        lanes = module.get_int_attr("ttg.threads-per-warp") or 32
        if lanes != self.target.warp_size:
            raise RefusalError("layouts", f"this TTGIR is laid out for {lanes} lanes a warp")
        return {"num_warps": warps, "num_ctas": module.get_int_attr("ttg.num-ctas") or 1}

    def parse_options(self, chosen: Json) -> Any:
        threads = chosen.get("num_warps", 1) * self.target.warp_size
        if threads > self.target.max_threads:
            message = (
                f"num_warps makes {threads} threads, but a block holds {self.target.max_threads}"
            )
            raise RefusalError("inconclusive", message)
        if chosen.get("num_ctas", 1) > self.target.max_ctas:
            message = (
                f"{self.target.name} has no clusters of {chosen['num_ctas']} blocks (num_ctas)"
            )
            raise RefusalError("inconclusive", message)
        return self.backend.parse_options(chosen)

    def stages(self, options: Any, has_layouts: bool) -> Json:
        """The stages that are left to run, by name."""
        from triton._C.libtriton import passes
        from triton.backends import compiler

        stages: Json = {}
        if "language" in inspect.signature(self.backend.add_stages).parameters:
            language = compiler.Language.GLUON if self.is_gluon else compiler.Language.TRITON
            self.backend.add_stages(stages, options, language)
        elif not self.is_gluon:
            self.backend.add_stages(stages, options)
        if "ttgir" not in stages:
            raise RefusalError("inconclusive", f"this Triton has no Gluon for {self.target.name}")
        # The releases that have a `glir` stage do nothing in it.
        first = "ttgir" if self.is_gluon else self.request["first_stage"]
        if self.request["passes"]["only"]:
            return stages
        if has_layouts:
            first = "ttgir" if first == "ttgir" else "llir"
            passes.ttir.add_convert_to_ttgpuir = lambda *_: None
        elif first != "ttgir":
            first = "ttir"
        return dict(itertools.dropwhile(lambda stage: stage[0] != first, stages.items()))

    def check_linked(self, llvm_ir: str) -> None:
        """An AMD binary links even with a function missing, and fails only when it is loaded."""
        missing = re.search(r"^declare [^@\n]*@(__(?:nv|ocml|ockl)_\w+)", llvm_ir, re.MULTILINE)
        if missing:
            raise RefusalError("inconclusive", f"{self.target.name} has no function {missing[1]}")

    def with_cited_path(self, assembly: str) -> str:
        """IR without locations gets them from its file, whose name is put right here. A string in
        PTX has no escapes."""
        path = re.sub(r'["\\\x00-\x1f]', "?", self.request["cited_path"])
        return assembly.replace(SOURCE_NAME, path)

    def assemble(self, chosen: Json) -> Json:
        ptx = Path(SOURCE_NAME).read_text(encoding="utf-8")
        stage = self.stages(self.backend.parse_options(chosen), has_layouts=True)["cubin"]
        enter_stage("cubin")
        own = tritons_command(lambda: stage(ptx, {}))
        # One that hangs must leave time for the answer.
        seconds = self.request["seconds"] * 0.75
        return {"assemblies": assemble_otherwise(self.backend, own, ptx, seconds)}

    def run(self) -> Json:
        """Does the request's job: `options`, `read`, `generic`, `trace`, `compile` or `assemble`.
        Only `options` leaves the process as it was."""
        with switched(self.request["options"]) as given:
            chosen = checked_options(self.target, Target(**self.request["other_vendor"]), given)
            if self.request["job"] == "options":
                return options_in_effect(self.backend.parse_options(chosen))
            if self.request["job"] == "assemble":
                return self.assemble(chosen)
            return self.compile(chosen)

    def compile(self, chosen: Json) -> Json:
        enter_stage("parse")
        if self.request["job"] == "generic":
            return {"ir": self.generic_form()}
        module, entry = self.isolate_entry(self.parse())
        has_warps = module.get_int_attr("ttg.num-warps") is not None
        self.is_gluon = has_warps and self.request["first_stage"] == "glir"
        if self.is_gluon:
            check_gluon_ops(module)
        fixed = self.options_in_layouts(module)
        enter_stage("options")
        options = self.parse_options(chosen | fixed)
        if self.request["job"] == "read":
            return {}
        if self.request["job"] == "trace":
            Tracer(module, self.request["passes"]).install()
        if self.request["optimisation"] == "none":
            skip_passes_on_ir()
        metadata = dict(options.__dict__, target=self.backend.target)

        stages = self.stages(options, bool(fixed))
        for name, stage in stages.items():
            enter_stage(name)
            if name == "llir":
                declared = module.get_function(entry).get_num_args()
                if "ttgir" not in stages and hasattr(module, "get_tensordesc_metadata"):
                    metadata["tensordesc_meta"] = module.get_tensordesc_metadata()
            try:
                module = stage(module, metadata)
            except StopError:
                return {}
            if name == "llir":
                self.check_linked(module)
                llvm_ir = module
                if self.request["optimisation"] != "full":
                    module = without_optimised_codegen(module)
            elif name == "ptx":
                Path("ptx").write_text(self.with_cited_path(module), encoding="utf-8")
            elif name == "amdgcn":
                module = self.with_cited_path(module)
        enter_stage("metadata")
        Path("binary").write_bytes(module)
        return describe(
            self.target.name, options, metadata, parameter_bytes(llvm_ir, entry), declared
        )
