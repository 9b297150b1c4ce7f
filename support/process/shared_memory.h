#pragma once

#include <sys/mman.h>

#include <memory>
#include <new>

namespace fakenpu {

// One object, made of atomics, that a process shares with those it forks later.
template <class T>
std::shared_ptr<T> make_process_shared() {
  void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) T(), [](T* object) { munmap(object, sizeof(T)); }};
}

}  // namespace fakenpu
