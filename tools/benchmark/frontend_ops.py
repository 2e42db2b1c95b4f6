"""The ops that Triton 3.6's frontend can emit: one for each builder call in its Python source."""

BY_DIALECT = {
    "tt": """addptr advance assert atomic_cas atomic_rmw bitcast broadcast call cat clampf
        descriptor_gather descriptor_load descriptor_reduce descriptor_scatter descriptor_store dot
        dot_scaled elementwise_inline_asm expand_dims extern_elementwise fp_to_fp func gather
        get_num_programs get_program_id histogram int_to_ptr join load make_range
        make_tensor_descriptor make_tensor_ptr map_elementwise map_elementwise.return mulhiui
        precise_divf precise_sqrt print ptr_to_int reduce reduce.return reshape return scan
        scan.return splat split store trans unsplat""",
    "arith": """addf addi andi cmpf cmpi constant divf divsi divui extf extsi extui fptosi fptoui
        maximumf maxnumf maxsi maxui minimumf minnumf minsi minui mulf muli ori remf remsi remui
        select shli shrsi shrui sitofp subf subi truncf trunci uitofp xori""",
    "math": "absf absi ceil cos erf exp exp2 floor fma log log2 rsqrt sin sqrt",
    "scf": "condition for if while yield",
    "cf": "br cond_br",
    "gpu": "barrier",
    "llvm": "intr.assume",
    "ub": "poison",
}

FRONTEND_OPS = {f"{dialect}.{op}" for dialect, ops in BY_DIALECT.items() for op in ops.split()}
