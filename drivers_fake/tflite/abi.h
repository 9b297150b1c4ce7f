#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The binary layout of what TensorFlow Lite and LiteRT hand to a delegate, as specified by LiteRT's
// tflite/core/c/common.h. No package ships current headers. Members that the delegate never uses are only placeholders.
namespace fakenpu::tflite::abi {

enum class Status : int { ok = 0, error = 1, output_shape_not_known = 9 };

enum class Memory : int {
  none,
  constant,    // in the model's file
  arena,       // placed by the memory planner, once the node that writes it is prepared
  persistent,  // the same, and kept between runs
  dynamic,     // on the heap; its shape is known only once its node has run
  folded,      // on the heap; its node computed it while being prepared
  custom,      // someone else's
};

inline constexpr int omitted_tensor = -1;
inline constexpr int affine_quantisation = 1;
inline constexpr std::int64_t allows_dynamic_tensors = 1;

// The elements follow the size. Whoever is handed one releases it with `free`.
template <class T>
struct Array {
  int size;

  std::span<T> items() { return {reinterpret_cast<T*>(this + 1), static_cast<std::size_t>(size)}; }
  std::span<const T> items() const { return {reinterpret_cast<const T*>(this + 1), static_cast<std::size_t>(size)}; }
};
using Ints = Array<int>;

struct AffineQuantisation {
  Array<float>* scales;
  Ints* zero_points;
  int axis;
};

struct Context;
struct Delegate;

struct Tensor {
  int type;
  void* data;
  Ints* dims;
  float scale;
  int zero_point;
  Memory memory;
  std::size_t bytes;
  const void* file;
  const char* name;
  Delegate* delegate;
  int buffer_handle = -1;
  bool data_is_stale;
  bool is_variable;
  struct {
    int kind;
    void* parameters;
  } quantisation;
  void* sparsity;
  const Ints* declared_dims;  // with -1 for a size that may vary; null or empty if none does
};

struct Node {
  Ints* inputs;
  Ints* outputs;
  Ints* intermediates;
  Ints* temporaries;
  void* state;  // what the kernel's `init` returned
  void* builtin_options;
  const void* custom_options;
  int custom_options_size;
  Delegate* delegate;
  bool has_side_effects;
};

// A kernel. It is passed by value, so it must have the members that newer releases added; older ones ignore them.
struct Registration {
  void* (*init)(Context*, const char* options, std::size_t size);
  void (*free)(Context*, void* state);
  Status (*prepare)(Context*, Node*);
  Status (*invoke)(Context*, Node*);
  void* profiling_string;
  int builtin_code;
  const char* custom_name;
  int version;
  void* opaque_kernel;
  void* async_kernel;
  std::uint64_t in_place_flags;
};

// The options of a delegate's kernel.
struct Partition {
  Delegate* delegate;
  Ints* nodes;
  Ints* inputs;
  Ints* outputs;
};

// One subgraph. What concerns nodes and partitions may be called only while a delegate is being applied.
struct Context {
  std::size_t tensor_count;
  Status (*get_execution_plan)(Context*, Ints** nodes);
  Tensor* tensors;  // they move when tensors are added
  void* subgraph;
  Status (*resize_tensor)(Context*, Tensor*, Ints* dims);
  void (*report_error)(Context*, const char* format, ...);
  Status (*add_tensors)(Context*, int count, int* first);
  Status (*get_node)(Context*, int index, Node**, Registration**);
  Status (*replace_nodes)(Context*, Registration, const Ints* nodes, Delegate*);
  void* unused_before_preview[10];
  Status (*preview_partitions)(Context*, const Ints* nodes, Partition** partitions, int* count);
  void* unused_after_preview[3];
  // Since 2.14.
  Status (*acquire_subgraph)(Context*, int index, Context** acquired);
  Status (*release_subgraph)(Context*, int index);
};

struct Delegate {
  void* data;
  Status (*apply)(Context*, Delegate*);
  void* buffer_handle_functions[3];
  std::int64_t flags;
  void* opaque_builder;
};

}  // namespace fakenpu::tflite::abi
