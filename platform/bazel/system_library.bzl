"""Wraps a static library that pkg-config finds as @NAME//:library."""

_PART_OF_TOOLCHAIN = ["atomic", "dl", "m", "pthread", "rt"]

_FOUND = """
load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "library",
    srcs = {archives},
    deps = {deps},
    hdrs = glob(["apart/**", "include/**"], allow_empty = True),
    includes = ["apart", "include"],
    features = ["system_include_paths"],
    linkopts = ["-pthread"],
    linkstatic = True,
    visibility = ["//visibility:public"],
)
"""

# Fails only when analysed, so that a build that leaves the library out does not need it.
_MISSING = """
load("@ingot//platform/bazel:variants.bzl", "unavailable")

unavailable(name = "library", message = {message}, visibility = ["//visibility:public"])
"""

def declare_missing(ctx, message):
    """Makes a repository whose library fails with the message, if it is ever needed."""
    ctx.file("BUILD", _MISSING.format(message = repr(message)))

def _under_home(ctx, *patterns):
    """The paths that match under the library's own prefix, if one was named."""
    home = ctx.os.environ.get(ctx.attr.home)
    if not home:
        return []
    found = " ".join(['"$0"/%s "$0"/usr/%s' % (each, each) for each in patterns])
    return ctx.execute(["sh", "-c", "ls -d " + found, home]).stdout.splitlines()

def _library_folders(ctx):
    return _under_home(ctx, "lib", "lib64", "lib/*-linux-gnu")

def _ask(ctx, *arguments):
    folders = [folder + "/pkgconfig" for folder in _library_folders(ctx)]
    path = ":".join(folders + [ctx.os.environ.get("PKG_CONFIG_PATH", "")])
    result = ctx.execute(["pkg-config"] + list(arguments), environment = {"PKG_CONFIG_PATH": path})
    return result.stdout.strip() if result.return_code == 0 else None

def _without_versions(ctx, archive):
    """libfabric's archive has the symbol versions of a shared library, which sealing cannot resolve."""
    names = ctx.execute(["sh", "-c", 'nm --defined-only "$0" | grep -o "[^ ]*@.*"', archive]).stdout

    # buildifier: disable=canonical-repository
    return ["--redefine-sym=%s=%s" % (name, name.partition("@@")[0].replace("@", "_")) for name in names.splitlines()]

def _link_archives(ctx):
    """Returns the archives in link order, and what is missing or None."""
    if not ctx.which("pkg-config"):
        return [], "pkg-config"
    flags = _ask(ctx, "--static", "--libs", *ctx.attr.modules)
    if flags == None:
        return [], " or ".join(ctx.attr.modules)

    # A staged .pc file names the final prefix, where nothing may be yet.
    folders = _library_folders(ctx) + [flag[2:] for flag in flags.split(" ") if flag.startswith("-L")]
    if ctx.attr.beside:
        flags = " ".join(["-l" + name for name in ctx.attr.beside])
    folders += [_ask(ctx, "--variable=libdir", module) for module in ctx.attr.modules]
    archives = []

    # A library may be named several times, to resolve a cycle; each mention gets its own link.
    for flag in flags.split(" "):
        name = "lib%s.a" % flag[2:]
        if not flag.startswith("-l") or flag[2:] in _PART_OF_TOOLCHAIN + ["udev"]:
            continue
        places = [f + "/" + name for f in folders if ctx.path(f + "/" + name).exists]
        if not places:
            return [], name
        archives.append("lib%d_%s" % (len(archives), name[3:]))
        if ctx.attr.absent:
            renames = ["--redefine-sym=%s=ingot_absent_%s" % (each, each) for each in ctx.attr.absent]
            renames += _without_versions(ctx, places[0])
            if ctx.execute(["objcopy"] + renames + [places[0], archives[-1]]).return_code != 0:
                return [], "an objcopy that reads " + places[0]
        else:
            ctx.symlink(places[0], archives[-1])
    return archives, None

def _system_library_impl(ctx):
    home = ctx.os.environ.get(ctx.attr.home)
    own_headers = _under_home(ctx, "include/" + ctx.attr.headers[0])
    if home and not own_headers:
        declare_missing(ctx, "%s is %s, which has no include/%s; name the prefix that has, or unset it" %
                             (ctx.attr.home, home, ctx.attr.headers[0]))
        return
    archives, missing = _link_archives(ctx)

    if missing:
        message = "cannot find %s; run: apt-get install pkg-config %s" % (missing, ctx.attr.packages)
        if ctx.attr.alternative:
            message += "; or " + ctx.attr.alternative
        declare_missing(ctx, message)
        return
    include = _ask(ctx, "--variable=includedir", ctx.attr.modules[0])
    if home:
        include = own_headers[0].rpartition("/")[0]
    for name in ctx.attr.headers:
        if ctx.path(include + "/" + name).exists:
            ctx.symlink(include + "/" + name, "include/" + name)

    # Debian keeps the header that depends on the architecture apart.
    for name in ctx.attr.apart:
        found = _under_home(ctx, "include/*-linux-gnu/" + name) if home else ["%s/%s/%s" % (include, ctx.execute(["cc", "-print-multiarch"]).stdout.strip(), name)]
        if found and ctx.path(found[0]).exists:
            ctx.symlink(found[0], "apart/" + name)
    ctx.file("BUILD", _FOUND.format(archives = repr(archives), deps = repr(ctx.attr.needs)))

system_library = repository_rule(
    implementation = _system_library_impl,
    attrs = {
        "absent": attr.string_list(doc = "Functions that //platform:absent is to stand in for."),
        "alternative": attr.string(doc = "How to build without the library."),
        "apart": attr.string_list(doc = "Its headers that may be in the folder of an architecture."),
        "beside": attr.string_list(doc = "Its archives, if it has no pkg-config file, and lies with the modules."),
        "needs": attr.string_list(doc = "Libraries that must be linked after it."),
        "headers": attr.string_list(doc = "Its files and folders in the include directory."),
        "home": attr.string(doc = "The variable that may name its prefix."),
        "modules": attr.string_list(doc = "Its pkg-config names."),
        "packages": attr.string(doc = "The Debian packages that hold it."),
    },
    environ = ["ABSEIL_HOME", "GOOGLETEST_HOME", "HWLOC_HOME", "LIBFABRIC_HOME", "PMIX_HOME", "UDAPL_HOME", "VERBS_HOME", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_PATH"],
    local = True,
)
