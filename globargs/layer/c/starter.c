#include "starter.h"
#include "child.h"

#include <dlfcn.h>
#include <unistd.h>

#define IN_LAYER(function) ((__typeof__(&function))dlsym(layer, #function))

static char CODE[] = "import sys; sys.path.insert(0, sys.argv[1]); "
                     "from globargs.layer import permanent; permanent.answer()";
static const char *const INHERITED[] = {"HOME=", "XDG_", "TMPDIR=", "GLOBARGS_", NULL};

static void *layer;

static void complain(const char *cause) {
    fprintf(stderr, "globargs: warning: the layer is off, so kernels go unrepaired: %.*s\n",
            (int)strcspn(cause, "\n"), cause);
}

/* The layer's path and then its settings, each with a NUL. */
static Buffer ask_python(void) {
    char *words[] = {getenv("GLOBARGS_LAYER_PYTHON"), "-I", "-c", CODE,
                     getenv("GLOBARGS_LAYER_PACKAGES"), NULL};
    char **environment = child_environment(environ, INHERITED);
    int output = child_file(), errors = child_file();
    Buffer answer = {0}, cause = {0};
    if (words[0] && environment && !child_run(words, environment, (int[]){output, output, errors}))
        read_descriptor(output, &answer);
    if (!answer.size) {
        read_descriptor(errors, &cause);
        /* Anything else is Python's own complaint. */
        bool is_ours = cause.size && !strncmp((char *)cause.data, "globargs: ", 10);
        complain(is_ours ? (char *)cause.data + 10
                         : "globargs is not where it was; run `globargs env` again");
    }
    for (char **each = environment; each && *each; each++)
        free(*each);
    free(environment);
    free(cause.data);
    close(output);
    close(errors);
    return answer;
}

static void load(void) {
    Buffer answer = ask_python();
    char *path = (char *)answer.data, **settings = calloc(answer.size + 1, sizeof *settings);
    for (size_t at = 0, count = 0; settings && at < answer.size; at += strlen(path + at) + 1)
        settings[count++] = path + at;
    if (answer.size && !(layer = dlopen(path, RTLD_NOW)))
        complain(dlerror());
    if (layer)
        IN_LAYER(globargs_take_settings)(settings);
    free(settings);
    free(answer.data);
}

/* A loader opens its drivers before its layers. */
static bool has_rusticl(void) { return dlopen("libRusticlOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD); }

static cl_int begin(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                    const cl_icd_dispatch **table_out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const cl_icd_dispatch nothing;
    if (has_rusticl())
        pthread_once(&once, load);
    if (layer)
        return IN_LAYER(clInitLayer)(count, target, count_out, table_out);
    const cl_uint known = sizeof nothing / sizeof(void *);
    *count_out = count < known ? count : known;
    *table_out = &nothing;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *size_out) {
    return describe_layer(name, room, out, size_out);
}

cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                               const cl_icd_dispatch **table_out) {
    return begin(count, target, count_out, table_out);
}

cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                             cl_uint *count_out, const cl_icd_dispatch **table_out,
                                             const cl_ulong *properties) {
    (void)properties;
    return begin(count, target, count_out, table_out);
}

cl_int CL_API_CALL clDeinitLayer(void) { return layer ? IN_LAYER(clDeinitLayer)() : CL_SUCCESS; }
