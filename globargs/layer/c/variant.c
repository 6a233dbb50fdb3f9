#include "variant.h"
#include "helper.h"

size_t variant_limit(cl_kernel handle, cl_device_id device) {
    size_t limit = SIZE_MAX, required[3] = {0};
    driver.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                    sizeof required, required, NULL);
    if (!required[0])
        driver.clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                        &limit, NULL);
    return limit;
}

void variant_build(Variant *variant, cl_context context, cl_program original, Buffer constants) {
    cl_device_id device = variant->device;
    const size_t *size = variant->size;
    Buffer log = {0};
    Buffer request =
        helper_start_request(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, FOR_VARIANT, 1, &device);
    helper_put_binary(&request, original, device);
    put_text(&request, variant->name);
    for (int i = 0; i < 3; i++)
        put_number(&request, size[i]);
    append(&request, constants.data, constants.size);
    Entry *entry = helper_ask(&request, &log);
    cl_program built = NULL;
    cl_int status = CL_BUILD_PROGRAM_FAILURE;
    if (entry && entry->verdict == FOR_LAYER)
        built =
            driver.clCreateProgramWithIL(context, entry->module.data, entry->module.size, &status);
    if (built && (status = driver.clBuildProgram(built, 1, &device, "", NULL, NULL))) {
        driver.clReleaseProgram(built);
        built = NULL;
    }
    if (!built)
        fprintf(stderr,
                "globargs: error: cannot build a kernel for %zu work-items (OpenCL error %d)\n",
                size[0] * size[1] * size[2], status);
    entry_free(entry);
    free(request.data);
    free(log.data);
    variant->program = built;
}

Variant *variant_find(Variant **list, const char *name, cl_device_id device, const size_t size[3]) {
    for (Variant *each = *list; each; each = each->next)
        if (each->device == device && !memcmp(each->size, size, sizeof each->size) &&
            !strcmp(each->name, name))
            return each;
    Variant *added = malloc(sizeof *added + strlen(name) + 1);
    if (added) {
        *added = (Variant){*list, device, {size[0], size[1], size[2]}, NULL, NULL};
        strcpy(added->name, name);
        *list = added;
    }
    return added;
}

void variants_free(Variant *list) {
    for (Variant *next; list; list = next) {
        next = list->next;
        if (list->kernel)
            driver.clReleaseKernel(list->kernel);
        if (list->program)
            driver.clReleaseProgram(list->program);
        free(list);
    }
}
