"""Checks the variant flags, and turns them into things that select() and C++ can read."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@ingot_rules//:defs.bzl", "cc")

VERSION = "0.1.0"

TRANSPORTS = ["shm", "tcp", "verbs", "udapl", "ofi"]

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

_VariantInfo = provider("The checked flags.", fields = ["checkpoint", "cuda", "fortran", "name", "pmix", "profiler", "features", "layer", "libfabric", "libraries", "providers", "threads", "transports"])

def _checked(flag, values, valid):
    """Returns the values in the order of `valid`, so that equal variants build equal bytes."""
    wrong = [value for value in values if value not in valid]
    if wrong or not values:
        problem = "'%s' is not valid" % wrong[0] if wrong else "a value is needed"
        fail("--%s: %s; valid values: %s" % (flag, problem, ", ".join(valid)))
    return [value for value in valid if value in values]

def _variant_impl(ctx):
    solaris = ctx.attr.solaris
    cuda = ctx.attr.cuda[BuildSettingInfo].value
    transports = ctx.attr.transports[BuildSettingInfo].value
    if transports == ["default"]:
        transports = ["shm", "tcp", "udapl" if solaris else "verbs"]
    transports = _checked("transports", transports, TRANSPORTS)
    layer = ctx.attr.platform_layer[BuildSettingInfo].value
    if layer == "default":
        layer = "posix" if solaris else "linux"
    _checked("platform_layer", [layer], ["posix"] if solaris else ["linux", "posix"])
    if solaris and ("verbs" in transports or "ofi" in transports or cuda):
        fail("verbs, ofi and CUDA exist only on Linux; for a Solaris-like platform, drop --cuda and " +
             "choose --transports from shm, tcp, udapl")
    threads = _checked("threads", [ctx.attr.threads[BuildSettingInfo].value], _THREADS)[0]
    providers = _checked(
        "verbs_providers",
        ctx.attr.verbs_providers[BuildSettingInfo].value,
        ["all"] + _VERBS_PROVIDERS,
    )
    if "all" in providers and len(providers) > 1:
        fail("--verbs_providers: 'all' stands alone; valid values: all, or some of " +
             ", ".join(_VERBS_PROVIDERS))

    libfabric = _checked("libfabric", [ctx.attr.libfabric[BuildSettingInfo].value], ["static", "shared"])[0]
    if "ofi" not in transports:
        libfabric = ""

    # On Linux, uDAPL is a layer over rdma-core, as are some of libfabric's providers.
    if "verbs" not in transports and ("udapl" not in transports or solaris) and libfabric != "static":
        if providers != ["all"]:
            fail("--verbs_providers needs verbs in --transports; add it, or drop the flag; " +
                 "valid values of --transports: " + ", ".join(TRANSPORTS))
        providers = []

    # A sanitizer's runtime, the CUDA driver and Solaris's libc exist only as shared libraries.
    dynamic = ctx.attr.sanitized[BuildSettingInfo].value or cuda or solaris or libfabric == "shared"
    checkpoint = ctx.attr.checkpoint[BuildSettingInfo].value
    fortran = ctx.attr.fortran[BuildSettingInfo].value
    pmix = ctx.attr.pmix[BuildSettingInfo].value
    profiler = ctx.attr.profiler[BuildSettingInfo].value
    name = ["ingot"] + transports + [each.replace("_", "") for each in providers if each != "all"]
    for word, holds in [
        ("cuda", cuda),
        ("sharedofi", libfabric == "shared"),
        ("single", threads == "single"),
        ("nocheckpoint", not checkpoint),
        ("nofortran", not fortran),
        ("nopmix", not pmix),
        ("noprofiler", not profiler),
        ("posix", layer == "posix" and not solaris),
    ]:
        name += [word] if holds else []
    return [_VariantInfo(
        checkpoint = checkpoint,
        name = "-".join(name),
        cuda = cuda,
        fortran = fortran,
        pmix = pmix,
        profiler = profiler,
        features = transports + [layer + "_layer", "dynamic_link" if dynamic else "static_link"],
        layer = layer,
        libfabric = libfabric,
        libraries = "-lingot -lstdc++ -lm -pthread" + (" -ldl" if cuda or libfabric == "shared" else "") +
                    (" -lsocket -lnsl" if solaris else "") +
                    (" -ldat" if solaris and "udapl" in transports else ""),
        providers = providers,
        threads = threads,
        transports = transports,
    )]

variant = rule(
    implementation = _variant_impl,
    attrs = dict(
        {name: attr.label() for name in ["checkpoint", "cuda", "fortran", "libfabric", "platform_layer", "pmix", "profiler", "sanitized", "threads", "transports", "verbs_providers"]},
        solaris = attr.bool(),
    ),
)

_VARIANT = {"_variant": attr.label(default = "//platform/bazel:variant")}

def _has_feature_impl(ctx):
    present = ctx.attr.feature in ctx.attr._variant[_VariantInfo].features
    return [config_common.FeatureFlagInfo(value = str(present))]

has_feature = rule(
    implementation = _has_feature_impl,
    attrs = dict(_VARIANT, feature = attr.string()),
)

def _variant_source_impl(ctx):
    info = ctx.attr._variant[_VariantInfo]
    ctx.actions.expand_template(
        template = ctx.file.template,
        output = ctx.outputs.out,
        substitutions = {
            "@CHECKPOINT@": str(int(info.checkpoint)),
            "@NAME@": info.name,
            "@CUDA@": str(info.cuda).lower(),
            "@FORTRAN@": str(info.fortran).lower(),
            "@PMIX@": str(info.pmix).lower(),
            "@PROFILER@": str(info.profiler).lower(),
            "@LIBFABRIC@": info.libfabric,
            "@LIBRARIES@": info.libraries,
            "@PLATFORM_LAYER@": info.layer,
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
    inputs = cc.common.create_linker_input(owner = ctx.label, user_link_flags = depset(flags))
    linking = cc.common.create_linking_context(linker_inputs = depset([inputs]))
    return [cc.Info(linking_context = linking)]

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

def _package_impl(ctx):
    name = ctx.attr._variant[_VariantInfo].name
    out = ctx.actions.declare_file("%s-%s.%s" % (name, VERSION, ctx.attr.format))
    ctx.actions.run(
        executable = ctx.file._package,
        arguments = [out.path, name, VERSION, ctx.file._install.path] + [f.path for f in ctx.files.srcs],
        inputs = ctx.files.srcs + [ctx.file._install],
        outputs = [out],
        mnemonic = "Package",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

variant_package = rule(
    doc = "What //:install installs, as a file that is named after the variant.",
    implementation = _package_impl,
    attrs = dict(
        _VARIANT,
        format = attr.string(values = ["deb", "rpm", "tar.gz"]),
        srcs = attr.label_list(allow_files = True),
        _install = attr.label(default = "//tools:install", allow_single_file = True),
        _package = attr.label(default = "//tools:package", allow_single_file = True),
    ),
)

def if_checkpoint(value, otherwise = []):
    """Selects by --checkpoint."""
    return select({"//platform/bazel:with_checkpoint": value, "//conditions:default": otherwise})

def if_profiler(value, otherwise):
    """Selects by --profiler."""
    return select({"//platform/bazel:with_profiler": value, "//conditions:default": otherwise})

def if_fortran(value):
    """Selects by --fortran."""
    return select({"//platform/bazel:with_fortran": value, "//conditions:default": []})

def if_cuda(value, otherwise = []):
    """Selects by --cuda."""
    return select({"//platform/bazel:with_cuda": value, "//conditions:default": otherwise})

def if_solaris(value, otherwise = []):
    """Selects by the operating system of --platforms."""
    return select({"//platform/bazel:for_solaris": value, "//conditions:default": otherwise})
