// Stands where Linux's amdgpu driver would. It is preloaded ahead of Mesa's shim, which still
// describes the chip. A submission has run to its end when its ioctl returns.
#include <dlfcn.h>
#include <libdrm/amdgpu_drm.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>

#include "memory.h"
#include "packets.h"

namespace {

constexpr u64 OUR_OFFSET = u64{1} << 62;  // marks an mmap offset as one into the card's file

class Driver {
public:
    // The call's error number, or nothing for a call that is the shim's.
    std::optional<int> call(u32 number, void *argument) {
        std::lock_guard one_at_a_time(lock);
        if (number == _IOC_NR(DRM_IOCTL_GEM_CLOSE)) return close(as<drm_gem_close>(argument));
        switch (number - DRM_COMMAND_BASE) {
        case DRM_AMDGPU_GEM_CREATE: return create(as<drm_amdgpu_gem_create>(argument));
        case DRM_AMDGPU_GEM_USERPTR: return borrow(as<drm_amdgpu_gem_userptr>(argument));
        case DRM_AMDGPU_GEM_MMAP: return offer(as<drm_amdgpu_gem_mmap>(argument));
        case DRM_AMDGPU_GEM_VA: return place(as<drm_amdgpu_gem_va>(argument));
        case DRM_AMDGPU_CS: return submit(as<drm_amdgpu_cs>(argument));
        case DRM_AMDGPU_INFO: return tell_time(as<drm_amdgpu_info>(argument));
        default: return std::nullopt;
        }
    }

private:
    std::mutex lock;
    Memory memory;
    std::unordered_map<u32, std::shared_ptr<Buffer>> buffers;
    u32 last_handle = 0;

    template <class T> static T &as(auto pointer) { return *reinterpret_cast<T *>(pointer); }

    std::shared_ptr<Buffer> &buffer(u32 handle) {
        if (!buffers.contains(handle)) throw Fault{text("there is no buffer %u", handle)};
        return buffers[handle];
    }

    int create(drm_amdgpu_gem_create &call) {
        if (!Buffer::fits(call.in.bo_size)) return ENOMEM;
        // Linux clears the host's pages before a process gets them, and the card's only if asked.
        bool cleared = call.in.domains == AMDGPU_GEM_DOMAIN_GTT ||
                       call.in.domain_flags & AMDGPU_GEM_CREATE_VRAM_CLEARED;
        buffers[++last_handle] = std::make_shared<Buffer>(
            call.in.bo_size, cleared, call.in.domain_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID);
        call.out = {last_handle, 0};
        return 0;
    }

    int borrow(drm_amdgpu_gem_userptr &call) {
        if ((call.addr | call.size) % getpagesize()) return EINVAL;
        call.handle = ++last_handle;
        buffers[call.handle] = std::make_shared<Buffer>(&as<u8>(call.addr), call.size);
        return 0;
    }

    int close(drm_gem_close &call) {
        if (buffer(call.handle).use_count() > 1) memory.forget(*buffer(call.handle));
        buffers.erase(call.handle);
        return 0;
    }

    int offer(drm_amdgpu_gem_mmap &call) {
        i64 offset = buffer(call.in.handle)->file_offset;
        call.out.addr_ptr = OUR_OFFSET | offset;
        return offset < 0 ? EPERM : 0;
    }

    int place(drm_amdgpu_gem_va &call) {
        if (call.operation == AMDGPU_VA_OP_MAP && memory.is_taken(call.va_address, call.map_size)) return EINVAL;
        if (call.operation == AMDGPU_VA_OP_MAP || call.operation == AMDGPU_VA_OP_REPLACE)
            memory.map(call.va_address, call.map_size, buffer(call.handle), call.offset_in_bo);
        else
            memory.unmap(call.va_address, call.map_size);
        return 0;
    }

    std::optional<int> tell_time(drm_amdgpu_info &call) {
        if (call.query != AMDGPU_INFO_TIMESTAMP) return std::nullopt;
        as<u64>(call.return_pointer) = clock_ticks();
        return 0;
    }

    int submit(drm_amdgpu_cs &call) {
        u64 number = ++memory.submission;
        std::vector<Stream> streams;
        u8 *fence = nullptr;
        for (auto *chunk : std::span(&as<drm_amdgpu_cs_chunk *>(call.in.chunks), call.in.num_chunks)) {
            if (chunk->chunk_id == AMDGPU_CHUNK_ID_BO_HANDLES) {
                auto &list = as<drm_amdgpu_bo_list_in>(chunk->chunk_data);
                auto *entries = &as<drm_amdgpu_bo_list_entry>(list.bo_info_ptr);
                for (auto &entry : std::span(entries, list.bo_number))
                    buffer(entry.bo_handle)->last_listed_in = number;
            } else if (chunk->chunk_id == AMDGPU_CHUNK_ID_IB) {
                auto &stream = as<drm_amdgpu_cs_chunk_ib>(chunk->chunk_data);
                streams.push_back({stream.va_start, stream.ib_bytes / 4});
            } else if (chunk->chunk_id == AMDGPU_CHUNK_ID_FENCE) {
                auto &place = as<drm_amdgpu_cs_chunk_fence>(chunk->chunk_data);
                fence = buffer(place.handle)->data + place.offset;
            }
        }
        run_streams(memory, streams);
        call.out.handle = number;
        if (fence) memcpy(fence, &number, sizeof number);
        return 0;
    }
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int ioctl(int descriptor, unsigned long request, ...) noexcept {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    // Never destroyed: the driver's threads outlive main.
    static Driver &driver = *new Driver;
    static auto next = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
    try {
        if (_IOC_TYPE(request) == DRM_IOCTL_BASE)
            if (auto error = driver.call(_IOC_NR(request), argument)) {
                errno = *error;
                return *error ? -1 : 0;
            }
    } catch (const Fault &fault) {
        stop(fault);
    }
    return next(descriptor, request, argument);
}

void *mmap(void *at, size_t size, int protection, int flags, int descriptor, off_t offset) noexcept {
    if (descriptor >= 0 && offset & OUR_OFFSET) {
        descriptor = Buffer::file();
        offset &= ~OUR_OFFSET;
    }
    return reinterpret_cast<void *>(syscall(SYS_mmap, at, size, protection, flags, descriptor, offset));
}

[[gnu::alias("mmap")]] void *mmap64(void *, size_t, int, int, int, off64_t) noexcept;
}
#pragma GCC visibility pop
