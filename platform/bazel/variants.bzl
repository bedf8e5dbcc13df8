"""Checks the variant flags, and turns them into things that select() and C++ can read."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")

VERSION = "0.1.0"

TRANSPORTS = ["shm", "tcp", "verbs"]

_THREADS = ["single", "multiple"]

_VERBS_PROVIDERS = [
    "bnxt_re",
    "cxgb4",
    "efa",
    "erdma",
    "hfi1verbs",
    "hns",
    "ipathverbs",
    "irdma",
    "mana",
    "mlx4",
    "mlx5",
    "mthca",
    "ocrdma",
    "qedr",
    "rxe",
    "siw",
    "vmw_pvrdma",
]

_VariantInfo = provider("The checked flags.", fields = ["cuda", "providers", "threads", "transports"])

def _checked(flag, values, valid):
    """Returns the values in the order of `valid`, so that equal variants build equal bytes."""
    wrong = [value for value in values if value not in valid]
    if wrong or not values:
        problem = "'%s' is not valid" % wrong[0] if wrong else "a value is needed"
        fail("--%s: %s; valid values: %s" % (flag, problem, ", ".join(valid)))
    return [value for value in valid if value in values]

def _variant_impl(ctx):
    transports = _checked("transports", ctx.attr.transports[BuildSettingInfo].value, TRANSPORTS)
    threads = _checked("threads", [ctx.attr.threads[BuildSettingInfo].value], _THREADS)[0]
    providers = _checked(
        "verbs_providers",
        ctx.attr.verbs_providers[BuildSettingInfo].value,
        ["all"] + _VERBS_PROVIDERS,
    )
    if "all" in providers and len(providers) > 1:
        fail("--verbs_providers: 'all' stands alone; valid values: all, or some of " +
             ", ".join(_VERBS_PROVIDERS))
    if "verbs" not in transports:
        if providers != ["all"]:
            fail("--verbs_providers needs verbs in --transports; add it, or drop the flag; " +
                 "valid values of --transports: " + ", ".join(TRANSPORTS))
        providers = []
    return [_VariantInfo(
        cuda = ctx.attr.cuda[BuildSettingInfo].value,
        providers = providers,
        threads = threads,
        transports = transports,
    )]

variant = rule(
    implementation = _variant_impl,
    attrs = {name: attr.label() for name in ["cuda", "threads", "transports", "verbs_providers"]},
)

_VARIANT = {"_variant": attr.label(default = "//platform/bazel:variant")}

def _has_transport_impl(ctx):
    linked = ctx.attr.transport in ctx.attr._variant[_VariantInfo].transports
    return [config_common.FeatureFlagInfo(value = str(linked))]

has_transport = rule(
    implementation = _has_transport_impl,
    attrs = dict(_VARIANT, transport = attr.string()),
)

def _variant_source_impl(ctx):
    info = ctx.attr._variant[_VariantInfo]
    ctx.actions.expand_template(
        template = ctx.file.template,
        output = ctx.outputs.out,
        substitutions = {
            "@CUDA@": str(info.cuda).lower(),
            "@LIBRARIES@": "-lingot -lstdc++ -lm -pthread" + (" -ldl" if info.cuda else ""),
            "@THREADS@": info.threads,
            "@TRANSPORTS@": ",".join(info.transports),
            "@VERBS_PROVIDERS@": ",".join(info.providers),
            "@VERSION@": VERSION,
        },
    )

variant_source = rule(
    doc = "Fills the flags into a file.",
    implementation = _variant_source_impl,
    attrs = dict(_VARIANT, out = attr.output(), template = attr.label(allow_single_file = True)),
)

def _verbs_providers_impl(ctx):
    flags = ["-Wl,-u,verbs_provider_" + name for name in ctx.attr._variant[_VariantInfo].providers]
    inputs = cc_common.create_linker_input(owner = ctx.label, user_link_flags = depset(flags))
    linking = cc_common.create_linking_context(linker_inputs = depset([inputs]))
    return [CcInfo(linking_context = linking)]

verbs_providers = rule(
    doc = "Pulls the chosen providers out of rdma-core's archives; each registers itself.",
    implementation = _verbs_providers_impl,
    attrs = _VARIANT,
)

def _unavailable_impl(ctx):
    fail(ctx.attr.message)

unavailable = rule(implementation = _unavailable_impl, attrs = {"message": attr.string()})

def for_each_linked(by_transport):
    """Selects from a dictionary the values of the transports that are linked.

    Args:
      by_transport: a value for each transport's name.

    Returns:
      A configurable list.
    """
    chosen = []
    for name, value in by_transport.items():
        chosen = chosen + select({
            "//platform/bazel:with_" + name: [value],
            "//conditions:default": [],
        })
    return chosen

def if_cuda(value, otherwise = []):
    """Selects by --cuda."""
    return select({"//platform/bazel:with_cuda": value, "//conditions:default": otherwise})
