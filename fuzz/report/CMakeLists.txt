tilecheck_library(TilecheckReport COLD USES TilecheckCampaign)
tilecheck_embed(TilecheckReport Page.mustache Page.css)
target_compile_definitions(TilecheckReport PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
