// A case makes and frees some 600 small objects, on which malloc would spend a fifth of the fuzz loop. Here a freed
// block waits for the next request of the same size.
//
// The linker sends only our own calls of `new` and sized `delete` here. Each block is one that the real `new` made for
// that very size, so any library may free it, and ONNX Runtime and providers keep the allocator that users give them.

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace {

constexpr std::size_t size_max = 1024;
constexpr std::size_t kept_bytes_max = 16384;  // of each size

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first = nullptr;
  std::size_t bytes = 0;
};

// What a thread holds when it ends is lost. Only the main one ever does much.
constinit thread_local std::array<FreeList, size_max + 1> free_lists;

FreeList* list_for(std::size_t size) {
  return size >= sizeof(FreeBlock) && size <= size_max ? &free_lists[size] : nullptr;
}

}  // namespace

void* real_new(std::size_t size) asm("__real__Znwm");
void real_delete(void* block, std::size_t size) noexcept asm("__real__ZdlPvm");
void* recycling_new(std::size_t size) asm("__wrap__Znwm");
void recycling_delete(void* block, std::size_t size) noexcept asm("__wrap__ZdlPvm");

void* recycling_new(std::size_t size) {
  FreeList* list = list_for(size);
  if (list == nullptr || list->first == nullptr) return real_new(size);
  list->bytes -= size;
  FreeBlock* block = std::exchange(list->first, list->first->next);
  __builtin_prefetch(list->first);  // it was freed a case ago, and has left the cache
  return block;
}

void recycling_delete(void* block, std::size_t size) noexcept {
  FreeList* list = list_for(size);
  if (list == nullptr || block == nullptr || list->bytes >= kept_bytes_max) return real_delete(block, size);
  list->bytes += size;
  list->first = new (block) FreeBlock{list->first};
}
