#include "base.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

// Taken at load time: pytest redirects descriptor 2, and loses its text when the process ends.
static const int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);

std::string text(const char *format, ...) {
    char buffer[512];
    va_list values;
    va_start(values, format);
    vsnprintf(buffer, sizeof buffer, format, values);
    va_end(values);
    return buffer;
}

void stop(const Fault &fault) {
    dprintf(errors, "simulated card: %s\n", fault.message.c_str());
    _exit(99);
}

u64 setting(const char *name, u64 otherwise) {
    const char *value = getenv(name);
    return value && *value ? strtoull(value, nullptr, 0) : otherwise;
}

void fill_with_junk(void *memory, size_t bytes) {
    u32 *words = static_cast<u32 *>(memory);
    for (size_t i = 0; i < bytes / 4; i++) words[i] = 0xC5818181 | (u32(i) * 0x9E3779B1 >> 8);
}

u64 clock_ticks() {
    return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(10);
}

std::string disassemble(const u32 *code, int lanes) {
    // radeonsi has loaded LLVM already, and has set up its AMD target.
    void *llvm = dlopen("libLLVM.so.19.1", RTLD_LAZY | RTLD_NOLOAD);
    std::string words = text("%08x %08x", code[0], code[1]);
    if (!llvm) return words;
    using Create = void *(const char *, const char *, const char *, void *, int, void *, void *);
    using Read = size_t(void *, const void *, u64, u64, char *, size_t);
    reinterpret_cast<void (*)()>(dlsym(llvm, "LLVMInitializeAMDGPUDisassembler"))();
    void *reader = reinterpret_cast<Create *>(dlsym(llvm, "LLVMCreateDisasmCPUFeatures"))(
        "amdgcn-mesa-mesa3d", "gfx1100", lanes == 64 ? "+wavefrontsize64" : "+wavefrontsize32",
        nullptr, 0, nullptr, nullptr);
    char line[256];
    auto read = reinterpret_cast<Read *>(dlsym(llvm, "LLVMDisasmInstruction"));
    return reader && read(reader, code, 12, 0, line, sizeof line) ? line + 1 : words;
}
