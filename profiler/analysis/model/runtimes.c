#include "profiler/analysis/model/runtimes.h"

#include "base/globs.h"
#include "profiler/analysis/model/frame_walk.h"

#define OWN_PROFILER(name)                                                                         \
    "The shares of native functions are right. For the script's own functions, use " name "."

static const struct runtime runtimes[] = {
    {"Python",
     {"python[23]*", "python", "libpython[23]*", "*.cpython-3*"},
     {"_PyEval_EvalFrameDefault*", "PyEval_EvalFrameEx"},
     "From Python 3.12 on, `python3 -X perf` also names its functions. For an older one, use its "
     "cProfile module; the shares of native functions here are right.",
     "Use a Python that was built with frame pointers.",
     "[python]",
     {"*"},
     {"gc_collect_main", "_PyGC_Collect"},
     true},
    {"JavaScript",
     {"node", "nodejs", "libnode.so*"},
     {"Builtins_InterpreterEntryTrampoline"},
     "Running node with --perf-basic-prof --interpreted-frames-native-stack also names its "
     "functions.",
     NULL,
     "[javascript]",
     /* In a stripped build, each address in a builtin would be a function. */
     {"Builtins_Interpreter*", "Builtins_*Handler", "Builtins_*Baseline*", "Builtins_Call*",
      "Builtins_Construct*", "Builtins_JS*Entry*", "Builtins_JS*ConstructStub*", "Builtins_CEntry*",
      "Builtins_Adaptor*", "libnode.so*+0x*", "node+0x*"}},
    {"Java",
     {"libjvm.so"},
     {"Interpreter"},
     "Running java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or `jcmd PID "
     "Compiler.perfmap` before the recording ends, also names the methods which it has compiled.",
     "Run java with -XX:+PreserveFramePointer.",
     "[java]"},
    {".NET", {"libcoreclr.so"}, {0}, "Set DOTNET_PerfMapEnabled=1, which names its methods."},
    {"Perl", {"perl", "perl5*", "libperl.so*"}, {"Perl_runops_*"}, OWN_PROFILER("Devel::NYTProf")},
    {"Ruby",
     {"ruby*", "libruby*"},
     {"vm_exec_core", "rb_vm_exec"},
     OWN_PROFILER("a Ruby profiler")},
    {"PHP", {"php*", "libphp*"}, {"execute_ex"}, OWN_PROFILER("a PHP profiler")},
    {"Lua", {"lua*", "liblua*"}, {"luaV_execute", "lua_pcall*"}, OWN_PROFILER("a Lua profiler")},
    {"R", {"libR.so"}, {"bcEval*", "Rf_eval"}, OWN_PROFILER("Rprof")},
};

static const struct runtime unknown_runtime = {
    "generated",
    .for_names = "Have the runtime write a perf map before the recording ends, as node does with "
                 "--perf-basic-prof. A jitdump may be held back until the runtime ends.",
    "Have the runtime keep frame pointers in the code that it generates."};

const struct runtime *runtime_of_module(const struct profile_module *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        if (module->kind == FRAME_INTERPRETED
                ? g_strcmp0(module->name, runtimes[i].script_module) == 0
                : globs_match(module->name, runtimes[i].modules))
            return &runtimes[i];
    return NULL;
}

/* By module, in one pass over the images. */
static const struct runtime **runtimes_by_module(const Profile *profile)
{
    const struct runtime **of_module = g_new0(const struct runtime *, profile->code.modules->len);
    g_autofree const struct runtime **of_process =
        g_new0(const struct runtime *, profile->tasks.processes->len);
    for (guint i = 0; i < profile->code.modules->len; i++)
        of_module[i] = profile_module(profile, i)->kind == FRAME_GENERATED
                           ? &unknown_runtime
                           : runtime_of_module(profile_module(profile, i));
    for (guint i = 0; i < profile->tasks.images->len; i++) {
        const struct image *image = profile_image(profile, i);
        if (!of_process[image->process] &&
            profile_module(profile, image->module)->kind != FRAME_GENERATED)
            of_process[image->process] = of_module[image->module];
    }
    /* Where a runtime was read, the generated code that is left is somebody else's. */
    for (guint i = 0; i < profile->tasks.images->len; i++)
        if (profile_module(profile, profile_image(profile, i)->module)->kind == FRAME_INTERPRETED)
            of_process[profile_image(profile, i)->process] = NULL;
    for (guint i = 0; i < profile->tasks.images->len; i++) {
        const struct image *image = profile_image(profile, i);
        if (of_process[image->process] &&
            profile_module(profile, image->module)->kind == FRAME_GENERATED)
            of_module[image->module] = of_process[image->process];
    }
    return of_module;
}

const struct runtime *runtime_of_generated(const Profile *profile, uint32_t module)
{
    g_autofree const struct runtime **of_module = runtimes_by_module(profile);
    return of_module[module];
}

/* What a stack knows of the script's function that is nearest to its leaf. */
struct script {
    uint8_t unnamed;        /* its runtime's number; 0 if it has a name, or there is none */
    bool is_named_just_now; /* by a trampoline, whose callee is the interpreter's loop */
};

static bool is_loop(const Profile *profile, const struct runtime *runtime, uint32_t stack)
{
    const struct location *location =
        profile_location(profile, profile_stack(profile, stack)->location);
    const struct frame *outermost =
        profile_frame(profile, location->first_frame + location->depth - 1);
    return runtime &&
           globs_match(profile_function(profile, outermost->function)->name, runtime->loops);
}

static uint8_t number_of(const struct runtime *runtime)
{
    if (runtime == &unknown_runtime)
        return G_N_ELEMENTS(runtimes) + 1;
    return runtime ? (uint8_t)(runtime - runtimes + 1) : 0;
}

const struct runtime *runtime_numbered(uint8_t number)
{
    if (number > G_N_ELEMENTS(runtimes))
        return &unknown_runtime;
    return number ? &runtimes[number - 1] : NULL;
}

uint8_t *runtimes_of_unnamed_script(const Profile *profile)
{
    static const char *const c_library[] = {"libc.so*", "libm.so*", "ld-musl*", NULL};
    g_autofree const struct runtime **of_module = runtimes_by_module(profile);
    bool has_any = false;
    for (guint i = 0; i < profile->code.modules->len; i++)
        has_any |= of_module[i] != NULL;
    if (!has_any)
        return NULL;

    uint8_t *of_stack = g_new0(uint8_t, profile->code.stacks->len);
    g_autofree struct script *scripts = g_new0(struct script, profile->code.stacks->len);

    /* A caller always comes before its callees. */
    for (guint i = 1; i < profile->code.stacks->len; i++) {
        uint32_t caller = profile_stack(profile, i)->caller;
        const struct function *function =
            profile_function(profile, profile_leaf(profile, i)->function);
        const struct runtime *runtime = of_module[function->module];
        bool is_in_loop = is_loop(profile, runtime, i);
        enum frame_kind kind = profile_module(profile, function->module)->kind;
        if (runtime && (kind == FRAME_INTERPRETED || (kind == FRAME_GENERATED && !is_in_loop)))
            scripts[i] = function->kind == FUNCTION_NAMED ? (struct script){0, true}
                                                          : (struct script){number_of(runtime)};
        else if (is_in_loop)
            scripts[i].unnamed = scripts[caller].is_named_just_now ? 0 : number_of(runtime);
        else
            scripts[i].unnamed = scripts[caller].unnamed;

        if (runtime)
            of_stack[i] = scripts[i].unnamed;
        else if (of_stack[caller] &&
                 globs_match(profile_module(profile, function->module)->name, c_library))
            of_stack[i] = of_stack[caller];
    }
    return of_stack;
}

bool *runtimes_find_plumbing(const Profile *profile)
{
    g_autofree const struct runtime **of_module = runtimes_by_module(profile);
    bool *is_plumbing = g_new0(bool, profile->code.locations->len);
    for (guint i = 0; i < profile->code.locations->len; i++) {
        const struct location *location = profile_location(profile, i);
        const struct profile_module *module = profile_module(profile, location->module);
        const struct runtime *runtime = of_module[location->module];
        if (!runtime || module->kind != FRAME_NATIVE || strstr(module->name, ".cpython-"))
            continue;
        uint32_t outermost = location->first_frame + location->depth - 1;
        const char *name =
            profile_function(profile, profile_frame(profile, outermost)->function)->name;
        is_plumbing[i] =
            globs_match(name, runtime->plumbing) && !globs_match(name, runtime->notable);
    }
    return is_plumbing;
}

static const struct profile_module *
find_script_module(const Profile *profile, const struct runtime *runtime, bool with_problem)
{
    for (guint i = 0; i < profile->code.modules->len; i++) {
        const struct profile_module *module = profile_module(profile, i);
        if (module->kind == FRAME_INTERPRETED && runtime_of_module(module) == runtime &&
            (*module->names_problem != 0) == with_problem)
            return module;
    }
    return NULL;
}

const char *runtime_refusal(const Profile *profile, const struct runtime *runtime)
{
    const struct profile_module *module = find_script_module(profile, runtime, true);
    return module ? module->names_problem : NULL;
}

bool runtime_was_read(const Profile *profile, const struct runtime *runtime)
{
    return find_script_module(profile, runtime, false);
}
