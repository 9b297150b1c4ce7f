#include "fuzz/targets/ort/reproducer_programs.h"

#include <fmt/format.h>
#include <onnxruntime_c_api.h>

#include <cstddef>

namespace fakenpu {
namespace {

constexpr std::string_view package_head = R"(import onnxruntime as ort

value = ort.OrtValue.ortvalue_from_numpy
)";

constexpr std::string_view package_raw_value = R"(

def raw_value(shape, onnx_type, data):
    value = ort.OrtValue.ortvalue_from_shape_and_type(shape, onnx_type)
    ctypes.memmove(value.data_ptr(), data, len(data))
    return value
)";

// `enable_fallback=0` stops Python from hiding a failure on the CPU.
constexpr std::string_view package_body = R"(

def make_options(entries={}):
    options = ort.SessionOptions()
    level = ort.GraphOptimizationLevel
    options.graph_optimization_level = level.ORT_ENABLE_ALL if OPTIMIZE else level.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena can hide the use of freed memory
    for key, entry in (ENTRIES | entries).items():
        options.add_session_config_entry(key, entry)
    for device, provider_options in devices:
        options.add_provider_for_devices([device], provider_options)
    return options


def create():
    reloads, embeds = RELOAD != "never", RELOAD == "embedded"
    saves_itself = reloads and all("trace" in options for _, options in PROVIDERS)
    saving = {"ep.context_enable": "1", "ep.context_embed_mode": str(int(embeds)), "ep.context_file_path": SAVED}
    model = MODEL.read_bytes()  # some faults spare a model that has a path
    session = ort.InferenceSession(model, make_options(saving if saves_itself else {}), enable_fallback=0)
    parts = session.get_provider_graph_assignment_info()
    placement.extend((part.ep_name, [node.name for node in part.get_nodes()]) for part in parts)
    if reloads and not saves_itself:
        ort.ModelCompiler(make_options(), model, embed_compiled_data_into_model=embeds).compile_to_file(SAVED)
    if not os.path.exists(SAVED):
        return session
    del session, parts
    return ort.InferenceSession(SAVED, make_options(), enable_fallback=0)


def register(name):
    before = {device.ep_name for device in ort.get_ep_devices()}
    ort.register_execution_provider_library(name, LIBRARY)
    added = [device for device in ort.get_ep_devices() if device.ep_name not in before]
    if not added and not name.endswith(".virtual"):
        ort.unregister_execution_provider_library(name)
        return register(name + ".virtual")
    return min(added, key=lambda device: device.device.type != ort.OrtHardwareDeviceType.NPU)


def run(inputs):
    names = [output.name for output in session.get_outputs()]
    if IO_BINDING == "none":
        return dict(zip(names, session.run_with_ort_values(names, inputs)))
    names = list(dict.fromkeys(names))
    binding = session.io_binding()
    for name, tensor in inputs.items():
        binding.bind_ortvalue_input(name, tensor)
    memories = [(device, device.memory_info(ort.OrtDeviceMemoryType.DEFAULT)) for device, _ in devices]
    memories = [(device, memory) for device, memory in memories if memory and memory.device_vendor_id]
    if IO_BINDING == "host" or not memories:
        for name in names:
            binding.bind_output(name)
        session.run_with_iobinding(binding)
        return dict(zip(names, binding.get_outputs()))
    device, memory = memories[0]
    place = ort.OrtDevice.make(device.device.type.name.lower(), memory.device_id, memory.device_vendor_id)
    for name in names:
        binding._iobinding.bind_output(name, place._get_c_device())  # the public call takes no vendor
    session.run_with_iobinding(binding)
    return dict(zip(names, map(value, binding.copy_outputs_to_cpu())))


print("ONNX Runtime", ort.__version__)
devices = [(register(name), options) for name, options in PROVIDERS]
)";

constexpr std::string_view library_head = R"(
NUMPY_TYPES = "- float32 uint8 int8 uint16 int16 int32 int64 - bool float16 float64 uint32 uint64".split()


def raw_value(shape, onnx_type, data):
    return shape, onnx_type, data


def value(array):
    return list(array.shape), NUMPY_TYPES.index(array.dtype.name), array.tobytes()
)";

constexpr std::string_view library_body = R"(
Pointer, Size = ctypes.c_void_p, ctypes.c_size_t


def function(table, position, result=Pointer):
    return ctypes.CFUNCTYPE(result)(ctypes.cast(table, ctypes.POINTER(Pointer))[position])


def call(name, *arguments):
    table = function(api, POSITIONS["GetCompileApi"])() if "Compil" in name else api
    arguments = [a.encode() if isinstance(a, str) else Size(a) if isinstance(a, int) else a for a in arguments]
    if status := function(table, POSITIONS[name])(*arguments):
        raise RuntimeError(function(api, POSITIONS["GetErrorMessage"], ctypes.c_char_p)(Pointer(status)).decode())


def get(name, *arguments, kind=Pointer):
    result = kind()
    call(name, *arguments, ctypes.byref(result))
    return result if kind is Pointer else result.value


def get_list(name, *arguments):
    items = ctypes.POINTER(Pointer)()
    count = get(name, *arguments, ctypes.byref(items), kind=Size)
    return [Pointer(items[i]) for i in range(count)]


def texts(items):
    return (ctypes.c_char_p * len(items))(*(item.encode() for item in items))


class Output:
    def __init__(self, handle):
        self.handle = handle

    def has_value(self):
        return bool(self.handle and get("HasValue", self.handle, kind=ctypes.c_int))

    def element_type(self):
        return get("GetTensorElementType", get("GetTensorTypeAndShape", self.handle), kind=ctypes.c_int)

    def data_type(self):
        return f"ONNX's type {self.element_type()}"

    def shape(self):
        info = get("GetTensorTypeAndShape", self.handle)
        sizes = (ctypes.c_int64 * get("GetDimensionsCount", info, kind=Size))()
        call("GetDimensions", info, sizes, len(sizes))
        return list(sizes)

    def data_ptr(self):
        return get("GetTensorMutableData", self.handle).value

    def numpy(self):
        array = np.empty(self.shape(), NUMPY_TYPES[self.element_type()])
        ctypes.memmove(array.ctypes.data, self.data_ptr(), array.nbytes)
        return array


class Session:
    def __init__(self, path):
        self.handle = None
        self.handle = get("CreateSession", env, path, make_options())

    def __del__(self):
        function(api, POSITIONS["ReleaseSession"], None)(self.handle)


def make_options():
    options = get("CreateSessionOptions")
    call("SetSessionGraphOptimizationLevel", options, 99 if OPTIMIZE else 0)
    call("SetIntraOpNumThreads", options, 1)
    call("DisableCpuMemArena", options)  # an arena can hide the use of freed memory
    for key, entry in ENTRIES.items():
        call("AddSessionConfigEntry", options, key, entry)
    ((name, given),) = PROVIDERS
    entries = texts(given), texts(given.values()), len(given)
    for device in get_list("GetEpDevices", env):
        listed = function(api, POSITIONS["EpDevice_EpName"], ctypes.c_char_p)(device).decode()
        if listed.lower() in (name.lower(), name.lower() + "executionprovider"):
            call("SessionOptionsAppendExecutionProvider_V2", options, env, ctypes.byref(device), 1, *entries)
            return options
    call("SessionOptionsAppendExecutionProvider", options, name, *entries)
    return options


def create():
    session = Session(str(MODEL))
    for part in get_list("Session_GetEpGraphAssignmentInfo", session.handle):
        nodes = get_list("EpAssignedSubgraph_GetNodes", part)
        names = [get("EpAssignedNode_GetName", node, kind=ctypes.c_char_p).decode() for node in nodes]
        placement.append((get("EpAssignedSubgraph_GetEpName", part, kind=ctypes.c_char_p).decode(), names))
    if RELOAD == "never":
        return session
    options = get("CreateModelCompilationOptionsFromSessionOptions", env, make_options())
    call("ModelCompilationOptions_SetInputModelPath", options, str(MODEL))
    call("ModelCompilationOptions_SetOutputModelPath", options, SAVED)
    call("ModelCompilationOptions_SetEpContextEmbedMode", options, RELOAD == "embedded")
    call("CompileModel", env, options)
    return Session(SAVED)


def run(inputs):
    allocator, host = get("GetAllocatorWithDefaultOptions"), get("CreateCpuMemoryInfo", 0, 0)
    count = get("SessionGetOutputCount", session.handle, kind=Size)
    names = [get("SessionGetOutputName", session.handle, i, allocator, kind=ctypes.c_char_p).decode() for i in range(count)]
    tensors = [
        get("CreateTensorWithDataAsOrtValue", host, data, len(data), (ctypes.c_int64 * len(shape))(*shape), len(shape), kind)
        for shape, kind, data in inputs.values()
    ]
    if IO_BINDING == "none":
        results = (Pointer * count)()
        operands = (Pointer * len(tensors))(*tensors)
        call("Run", session.handle, None, texts(inputs), operands, len(inputs), texts(names), count, results)
        return {name: Output(Pointer(result)) for name, result in zip(names, results)}
    names, binding = list(dict.fromkeys(names)), get("CreateIoBinding", session.handle)
    for name, tensor in zip(inputs, tensors):
        call("BindInput", binding, name, tensor)
    for name in names:
        call("BindOutputToDevice", binding, name, host)
    call("RunWithBinding", session.handle, None, binding)
    return dict(zip(names, map(Output, get_list("GetBoundOutputValues", binding, allocator))))


os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
get_base = ctypes.CDLL(LIBRARY).OrtGetApiBase
get_base.restype = Pointer
api = function(get_base(), 0)(API_VERSION)
print("ONNX Runtime", function(get_base(), 1, ctypes.c_char_p)().decode())
env = get("CreateEnv", 2, "reproducer")
)";

constexpr std::string_view common_settings = R"(FOLDER = tempfile.TemporaryDirectory()
SAVED = FOLDER.name + "/compiled.onnx"
ENTRIES = {
    "session.record_ep_graph_assignment_info": "1",
    "session.x64quantprecision": str(int(PRECISE_INTEGERS)),
    "session.disable_cpu_ep_fallback": str(int(not HOST_CPU)),
}
)";

constexpr std::string_view common_end = R"(

def attempt(stage, action):
    try:
        return action()
    except Exception as error:
        errors[stage] = str(error)
    finally:
        calls[stage] = [json.loads(line) for line in TRACE.readlines()]


placement, errors, calls = [], {}, {}  # the last two by stage: "prepare", the number of a run, or "release"
session = attempt("prepare", create)
print("placement:", placement)
outputs = {number: attempt(number, lambda: run(inputs)) for number, inputs in enumerate(RUNS if session else [], 1)}
)";

// The place of each function that `library_body` calls in its table.
std::string function_positions() {
  std::string entries;
  const auto add = [&](std::string_view name, std::size_t offset) {
    entries += fmt::format("    \"{}\": {},\n", name, offset / sizeof(void*));
  };
#define FAKENPU_POSITION(table, name) add(#name, offsetof(table, name))
  FAKENPU_POSITION(OrtApi, AddSessionConfigEntry);
  FAKENPU_POSITION(OrtApi, BindInput);
  FAKENPU_POSITION(OrtApi, BindOutputToDevice);
  FAKENPU_POSITION(OrtApi, CreateCpuMemoryInfo);
  FAKENPU_POSITION(OrtApi, CreateEnv);
  FAKENPU_POSITION(OrtApi, CreateIoBinding);
  FAKENPU_POSITION(OrtApi, CreateSession);
  FAKENPU_POSITION(OrtApi, CreateSessionOptions);
  FAKENPU_POSITION(OrtApi, CreateTensorWithDataAsOrtValue);
  FAKENPU_POSITION(OrtApi, DisableCpuMemArena);
  FAKENPU_POSITION(OrtApi, EpAssignedNode_GetName);
  FAKENPU_POSITION(OrtApi, EpAssignedSubgraph_GetEpName);
  FAKENPU_POSITION(OrtApi, EpAssignedSubgraph_GetNodes);
  FAKENPU_POSITION(OrtApi, EpDevice_EpName);
  FAKENPU_POSITION(OrtApi, GetAllocatorWithDefaultOptions);
  FAKENPU_POSITION(OrtApi, GetBoundOutputValues);
  FAKENPU_POSITION(OrtApi, GetCompileApi);
  FAKENPU_POSITION(OrtApi, GetDimensions);
  FAKENPU_POSITION(OrtApi, GetDimensionsCount);
  FAKENPU_POSITION(OrtApi, GetEpDevices);
  FAKENPU_POSITION(OrtApi, GetErrorMessage);
  FAKENPU_POSITION(OrtApi, GetTensorElementType);
  FAKENPU_POSITION(OrtApi, GetTensorMutableData);
  FAKENPU_POSITION(OrtApi, GetTensorTypeAndShape);
  FAKENPU_POSITION(OrtApi, HasValue);
  FAKENPU_POSITION(OrtApi, ReleaseSession);
  FAKENPU_POSITION(OrtApi, Run);
  FAKENPU_POSITION(OrtApi, RunWithBinding);
  FAKENPU_POSITION(OrtApi, SessionGetOutputCount);
  FAKENPU_POSITION(OrtApi, SessionGetOutputName);
  FAKENPU_POSITION(OrtApi, SessionOptionsAppendExecutionProvider);
  FAKENPU_POSITION(OrtApi, SessionOptionsAppendExecutionProvider_V2);
  FAKENPU_POSITION(OrtApi, Session_GetEpGraphAssignmentInfo);
  FAKENPU_POSITION(OrtApi, SetIntraOpNumThreads);
  FAKENPU_POSITION(OrtApi, SetSessionGraphOptimizationLevel);
  FAKENPU_POSITION(OrtCompileApi, CompileModel);
  FAKENPU_POSITION(OrtCompileApi, CreateModelCompilationOptionsFromSessionOptions);
  FAKENPU_POSITION(OrtCompileApi, ModelCompilationOptions_SetEpContextEmbedMode);
  FAKENPU_POSITION(OrtCompileApi, ModelCompilationOptions_SetInputModelPath);
  FAKENPU_POSITION(OrtCompileApi, ModelCompilationOptions_SetOutputModelPath);
#undef FAKENPU_POSITION
  return fmt::format("API_VERSION = {}\nPOSITIONS = {{  # in the tables of onnxruntime_c_api.h\n{}}}\n",
                     ORT_API_VERSION, entries);
}

}  // namespace

PythonProgram package_program(bool needs_raw_value) {
  return {"PROVIDER_LIBRARY", fmt::format("{}{}", package_head, needs_raw_value ? package_raw_value : ""),
          fmt::format("{}{}{}", common_settings, package_body, common_end)};
}

PythonProgram library_program() {
  return {"LIBONNXRUNTIME", std::string(library_head),
          fmt::format("{}{}{}{}", common_settings, function_positions(), library_body, common_end)};
}

}  // namespace fakenpu
