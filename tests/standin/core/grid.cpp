// Runs a launch on the calling thread: one block at a time, each GPU thread a fibre.
//
// A wave runs all the way to the next block barrier before another wave starts, and a lane to the
// next wave operation before another lane. Waves and lanes go in a scrambled order with number 0
// in the middle, reversed in odd blocks, so a missing barrier shows whichever way the data flows.
#include <sys/mman.h>

#include <algorithm>
#include <cfenv>
#include <cstdio>

#include "internal.h"

// Saves the callee-saved registers and the stack pointer in *from, and resumes `to`.
extern "C" void standin_switch(void** from, void* to);
asm(R"(
  .pushsection .text
  .type standin_switch, @function
standin_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

__standin::Place __standin_place;

namespace standin {

char* running_stack;

namespace {

using Lanes = unsigned long long;
enum class State { unstarted, ready, at_exchange, at_barrier, done };

// The arguments of __standin_exchange.
struct Request {
  Lanes mask;
  unsigned long long value;
  int source, line;
};

struct Thread {
  State state;
  uint3 index;
  char* stack;
  void* resume;
  Request request;
  unsigned long long answer;
};

Thread threads[max_threads];
Thread* running;
void* scheduler;
const __standin::Entry* kernel;
void** kernel_arguments;
int fault_code;
char fault_text[200];

auto& all_stacks = *new std::vector<char*>;
// Last in, first out: a kernel with no barriers runs all its threads on one warm stack.
auto& free_stacks = *new std::vector<char*>;

void suspend(State state) {
  running->state = state;
  standin_switch(&running->resume, scheduler);
}

void thread_main() {
  kernel->call(kernel->function, kernel_arguments);
  suspend(State::done);
}

void give_stack(Thread& thread) {
  constexpr size_t guard = 64 << 10;
  if (free_stacks.empty()) {
    void* mapping = mmap(nullptr, guard + stack_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(mapping != MAP_FAILED, launch_failed, "no memory for a thread's stack");
    char* stack = all_stacks.emplace_back(static_cast<char*>(mapping) + guard);
    mprotect(stack, stack_bytes, PROT_READ | PROT_WRITE);
    free_stacks.push_back(stack);
  }
  thread.stack = free_stacks.back();
  free_stacks.pop_back();
  // Staggered, or the tops of all stacks would compete for the same cache lines.
  size_t stagger = uintptr_t(thread.stack) / (guard + stack_bytes) % 61 * 64;
  // What standin_switch pops: six registers and where to go. The last slot aligns as a call does.
  void** frame = reinterpret_cast<void**>(thread.stack + stack_bytes - stagger) - 8;
  frame[6] = reinterpret_cast<void*>(thread_main);
  frame[7] = nullptr;
  thread.resume = frame;
}

void resume(Thread& thread) {
  if (thread.state == State::unstarted) give_stack(thread);
  running = &thread;
  running_stack = thread.stack;
  __standin_place.thread = thread.index;
  standin_switch(&scheduler, thread.resume);
  require(!fault_code, fault_code, fault_text);
  if (thread.state == State::done) free_stacks.push_back(thread.stack);
}

template <class Predicate>
Lanes lanes_where(const Thread* wave, unsigned count, Predicate holds) {
  Lanes lanes = 0;
  for (unsigned i = 0; i < count; ++i) lanes |= Lanes(holds(wave[i])) << i;
  return lanes;
}

// The lanes whose wave operation can complete, once no lane can run; 0 if none is waiting.
// CUDA names them in a mask. HIP takes those that are at the same place, the earliest line first.
Lanes next_group(const Thread* wave, unsigned count) {
  const Thread* earliest = nullptr;
  bool stuck = false;
  for (const Thread* lane = wave; lane < wave + count; ++lane) {
    if (lane->state != State::at_exchange) continue;
    if (Lanes mask = lane->request.mask) {
      Lanes group =
          lanes_where(wave, count, [&](auto& t) { return t.state == State::at_exchange && t.request.mask == mask; });
      if (group == (mask & lanes_where(wave, count, [](auto& t) { return t.state != State::done; }))) return group;
      stuck = true;
    } else if (!earliest || lane->request.line < earliest->request.line) {
      earliest = lane;
    }
  }
  require(!stuck, launch_failed, "the mask of a warp operation does not match the lanes that reach it");
  if (!earliest) return 0;
  return lanes_where(
      wave, count, [&](auto& t) { return t.state == State::at_exchange && t.request.line == earliest->request.line; });
}

void run_wave(Thread* wave, unsigned count, const std::vector<unsigned>& order) {
  for (;;) {
    for (unsigned lane : order)
      if (lane < count && wave[lane].state <= State::ready) resume(wave[lane]);
    Lanes group = next_group(wave, count);
    if (!group) return;
    Lanes ballot = group & lanes_where(wave, count, [](auto& t) { return t.request.value != 0; });
    for (unsigned lane = 0; lane < count; ++lane) {
      if (!(group >> lane & 1)) continue;
      int source = wave[lane].request.source;
      wave[lane].answer = source < 0 ? ballot : group >> source & 1 ? wave[source].request.value : ~0ull;
      wave[lane].state = State::ready;
    }
  }
}

// Threads that have returned count as having arrived, as they do on hardware.
bool pass_barrier(unsigned count) {
  unsigned waiting = 0, votes = 0;
  for (Thread* thread = threads; thread < threads + count; ++thread)
    if (thread->state == State::at_barrier) ++waiting, votes += thread->request.value;
  for (Thread* thread = threads; waiting && thread < threads + count; ++thread)
    if (thread->state == State::at_barrier) thread->state = State::ready, thread->answer = votes;
  return waiting;
}

// 0..count-1: odd numbers going down, 0, then even ones going up; but of two, 0 comes first.
std::vector<unsigned> scrambled(unsigned count, bool reversed) {
  std::vector<unsigned> order;
  for (unsigned i = 1; i < count; ++i) order.insert(i % 2 ? order.begin() : order.end(), i);
  order.insert(order.begin() + (count - 1) / 2, 0);
  if (reversed) std::reverse(order.begin(), order.end());
  return order;
}

// Blocks have no order to rely on, so by default the last comes first. "scrambled" runs every other block of the upper
// half downwards, and then the others upwards.
uint64_t block_at(uint64_t turn, uint64_t blocks, const std::string& order) {
  if (order == "rising") return turn;
  if (order != "scrambled") return blocks - 1 - turn;
  const uint64_t early = blocks / 4, in_order = blocks - 2 * early;
  if (turn < early) return blocks - 1 - 2 * turn;
  return turn - early < in_order ? turn - early : in_order + 2 * (turn - early - in_order);
}

// A GPU neither traps nor sets the host's floating-point flags, and it rounds to nearest.
struct DefaultFloatingPoint {
  std::fenv_t saved;
  DefaultFloatingPoint() { std::fegetenv(&saved), std::fesetenv(FE_DFL_ENV); }
  ~DefaultFloatingPoint() { std::fesetenv(&saved); }
};

}  // namespace

void run_grid(const Context& context, const __standin::Entry& entry, const Shape& shape, void** arguments) {
  DefaultFloatingPoint floating_point;
  const uint3 grid{shape.grid[0], shape.grid[1], shape.grid[2]}, block{shape.block[0], shape.block[1], shape.block[2]};
  const unsigned count = block.x * block.y * block.z, width = context.device->model.wave,
                 waves = (count + width - 1) / width;
  const std::vector<unsigned> wave_order[] = {scrambled(waves, false), scrambled(waves, true)};
  const std::vector<unsigned> lane_order[] = {scrambled(width, false), scrambled(width, true)};
  __standin_place = {{}, {}, block, grid, int(width)};
  kernel = &entry;
  kernel_arguments = arguments;
  fault_code = 0;
  free_stacks = all_stacks;
  begin_launch(context, entry);
  for (unsigned i = 0; i < count; ++i) threads[i].index = {i % block.x, i / block.x % block.y, i / block.x / block.y};

  const uint64_t blocks = uint64_t(grid.x) * grid.y * grid.z;
  const std::string order = setting("STANDIN_BLOCK_ORDER");
  for (uint64_t turn = 0; turn < blocks; ++turn) {
    const uint64_t b = block_at(turn, blocks, order);
    __standin_place.block = {unsigned(b % grid.x), unsigned(b / grid.x % grid.y), unsigned(b / grid.x / grid.y)};
    begin_block(shape.shared_bytes);
    for (unsigned i = 0; i < count; ++i) threads[i].state = State::unstarted;
    do {
      for (unsigned wave : wave_order[b % 2])
        run_wave(threads + wave * width, std::min(width, count - wave * width), lane_order[b % 2]);
    } while (pass_barrier(count));
  }
}

void fault(int code, const char* what, const void* address) {
  const uint3 thread = running->index, block = __standin_place.block;
  std::snprintf(fault_text, sizeof fault_text, "%s (address %p) in thread %u,%u,%u of block %u,%u,%u", what, address,
                thread.x, thread.y, thread.z, block.x, block.y, block.z);
  fault_code = code;
  suspend(State::done);
  __builtin_unreachable();
}

}  // namespace standin

using namespace standin;

int __standin_barrier(bool vote) {
  running->request.value = vote;
  suspend(State::at_barrier);
  return running->answer;
}

unsigned long long __standin_exchange(unsigned long long mask, unsigned long long value, int source, int line) {
  running->request = {mask, value, source, line};
  suspend(State::at_exchange);
  return running->answer;
}
