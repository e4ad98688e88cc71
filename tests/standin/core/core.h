// The vendor-neutral driver that the front ends in ../vendor call.
// Everything here runs inside call(), under one lock, and reports errors by throwing Refusal.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace standin {

// ---- call.cpp

enum class Vendor { cuda, hip };

// Codes on which the two vendors agree; each front end asserts that against its header.
enum Code {
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  deinitialized = 4,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary = 209,
  peer_unsupported = 217,
  invalid_ptx = 218,
  no_ptx_compiler = 221,  // CUDA only, as are the next two
  ptx_too_new = 222,
  ptx_disabled = 223,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  peer_already_enabled = 704,
  context_destroyed = 709,
  misaligned_address = 716,  // CUDA only
  launch_failed = 719,
  unknown = 999,
};

struct Refusal {
  int code;
  std::string why;
};

inline void require(bool holds, int code, const char* why) {
  if (!holds) throw Refusal{code, why};
}

// An output or input parameter, which must not be null.
template <class T>
T& at(T* pointer) {
  require(pointer, invalid_value, "a null pointer");
  return *pointer;
}

// Runs one entry point: locks, counts it, fails it on demand (by default with `injected`),
// and returns 0 or the code of the refusal.
int call(const char* name, Vendor, int injected, const std::function<void()>& body);

// From now on CUDA refuses every call, and a call of HIP ends the process.
void shut_down(Vendor);

// The value of an environment variable, or "".
std::string setting(const char* name);
inline bool enabled(const char* name) { return setting(name) == "1"; }

// Handles are never reused, so a stale one is always refused.
void* new_handle();

template <class T>
struct Table {
  std::map<const void*, T> live;

  void* add(T object) {
    void* handle = new_handle();
    live.emplace(handle, std::move(object));
    return handle;
  }
  T& get(const void* handle, int code = invalid_handle) {
    auto found = live.find(handle);
    require(found != live.end(), code, "an unknown or destroyed handle");
    return found->second;
  }
  template <class Predicate>
  void erase_if(Predicate doomed) {
    for (auto i = live.begin(); i != live.end();) i = doomed(i->second) ? live.erase(i) : std::next(i);
  }
};

// ---- machine.cpp

struct Model {
  Vendor vendor;
  const char* name;
  const char* target;
  int capability;  // 80 for 8.0
  int processors;
  int wave;
  unsigned shared_bytes;
  bool managed_memory;  // HIP has one flag for this and for concurrent access
  bool peer_access;
  bool pageable_access = false;
};

constexpr unsigned max_threads = 1024;
constexpr unsigned max_grid[3] = {0x7fffffff, 65535, 65535};
constexpr size_t max_pitch = 0x7fffffff;

struct Profile {
  std::vector<const Model*> cards;
  int cuda_driver;  // 11040 for 11.4

  const Model* first(Vendor) const;
};
const Profile& profile();

struct Device;
struct Stream;

// HIP has one context per device. Contexts are never freed, so a stale handle can be recognised.
struct Context {
  Device* device = nullptr;
  int users = 0;  // 0 once destroyed
  int fault = 0;
  std::set<const Context*> peers;
  std::vector<std::shared_ptr<Stream>> streams;  // the default stream comes first

  Vendor vendor() const;
  // Refuses with the sticky error, if a kernel has faulted.
  Context& healthy();
};

struct Device {
  Model model;
  int ordinal;
  int slot;  // among the profile's cards, whatever the masks
  int bus;
  size_t total;
  size_t used = 0;
  Context* primary = nullptr;
};

// Reads the device masks, the first time; false if they leave no device.
bool initialize(Vendor);
// Refuses before a successful initialize(), and in a child forked after it.
std::vector<Device>& devices(Vendor);
Device& device(Vendor, int ordinal);
void copy_text(char* to, int capacity, const std::string& text);
std::string bus_id(const Device&);
bool can_access_peer(const Device&, const Device& peer);

const std::set<Context*>& contexts();
Context& new_context(Device&);
// At the last user, destroys everything that the context owns.
void release(Context&);
void enable_peer(Context&, Context& peer, unsigned flags);

// Plain data, so that it is still usable from thread-exit and process-exit handlers.
struct ContextStack {
  int depth;
  Context* entries[64];
};
ContextStack& context_stack();

// ---- memory.cpp

enum class Kind { device, managed, pinned };

struct Allocation {
  Context* owner;
  Kind kind;
  char* base;
  size_t size;
  char* mapping;
  size_t mapped;
  std::vector<bool> poisoned;  // per chunk
  bool outside_hip = false;    // allocated through ROCr, as OpenMP's runtime does

  bool holds(const void* address, size_t bytes) const;
  bool reachable_from(const Context&) const;
};

void* allocate(Context&, Kind, size_t bytes);
void deallocate(Context&, void* base, bool pinned);
// The allocation that contains the address, or null.
Allocation* find(const void* address);
Allocation* find(Vendor, const void* address);
// Refuses unless the range lies in one allocation that the context can reach.
Allocation& reach(const Context&, const void* address, size_t bytes);

// ---- stream.cpp

void* create_stream(Context&, unsigned flags);
void destroy_stream(Context&, const void* stream);
// Null means the default stream. Refuses a stream of another context.
Stream& stream(Context&, const void* handle);
void enqueue(Stream&, std::function<void()> work);
// Calls `function` once, in the stream's order, with 0 or the context's fault.
void add_callback(Stream&, std::function<void(int status)> function, unsigned flags);
void synchronize(Stream&);
void synchronize(Context&);
void query(Stream&);
bool has_queued_work(const Context&);

void* create_event(Context&, unsigned flags);
void destroy_event(const void* event);
void record(Stream&, const void* event);
void wait(Stream&, const void* event, unsigned flags);
void synchronize_event(const void* event);
void query_event(const void* event);
float elapsed_ms(const void* start, const void* stop);

// ---- copy.cpp

// One end of a copy: host memory, or with a context, memory that the context must reach.
struct Side {
  const Context* context;
  const void* address;
  size_t pitch = 0, rows = 0;  // rows per slice
  size_t x = 0, y = 0, z = 0;
};
struct Extent {
  size_t width, height, depth;
};

void copy(Stream&, Side to, Side from, size_t bytes);
void copy(Stream&, Side to, Side from, Extent);
void fill(Stream&, void* to, unsigned char value, size_t bytes);
void prefetch(Stream&, const void* address, size_t bytes, int ordinal);

// ---- module.cpp

struct Shape {
  unsigned grid[3], block[3], shared_bytes;
};

void* load_module(Context&, const void* image);
void unload_module(Context&, const void* module);
void* get_function(Context&, const void* module, const char* name);
void launch(Stream&, const void* function, const Shape&, void** parameters, void** extra);

// ---- program.cpp

// NVRTC's and hipRTC's codes, which also agree.
enum CompilerCode {
  invalid_input = 3,
  invalid_program = 4,
  invalid_option = 5,
  compilation_failed = 6,
  internal_error = 11,
};

struct Program {
  std::string name, source, log;
  std::string binary, ptx;  // empty when not produced
};

void* create_program(const char* source, const char* name, int headers);
Program& program(const void* handle);
void destroy_program(const void* handle);
void compile(Program&, Vendor, int count, const char* const* options);
int nvrtc_version();  // 118 for 11.8
std::vector<int> nvrtc_architectures();

// A compiler's output parameter, which must not be null.
template <class T>
T& result(T* pointer) {
  require(pointer, invalid_input, "a null pointer");
  return *pointer;
}

}  // namespace standin
