// The cards of each profile, the device masks, and contexts.
#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "internal.h"

namespace standin {
namespace {

const Model a100{Vendor::cuda, "NVIDIA A100 (stand-in)", "sm_80", 80, 108, 32, 48 << 10, true, true};
const Model h100{Vendor::cuda, "NVIDIA H100 (stand-in)", "sm_90", 90, 132, 32, 48 << 10, true, false, true};
const Model p100{Vendor::cuda, "Tesla P100 (stand-in)", "sm_60", 60, 56, 32, 48 << 10, true, false};
const Model m40{Vendor::cuda, "Tesla M40 (stand-in)", "sm_52", 52, 24, 32, 48 << 10, true, false};
const Model w6800{Vendor::hip, "AMD Radeon PRO W6800 (stand-in)", "gfx1030", 103, 30, 32, 64 << 10, false, false};
const Model mi210{Vendor::hip, "AMD Instinct MI210 (stand-in)", "gfx90a:sramecc+:xnack-", 90, 104, 64, 64 << 10, true,
                  false};

Profile named_profile(std::string name) {
  name = name.substr(0, name.find('-'));  // a variant differs only in its libraries
  if (name == "a100") return {{&a100, &a100}, 12040};
  if (name == "h100") return {{&h100}, 13000};
  if (name == "p100") return {{&p100}, 11040};
  if (name == "m40") return {{&m40}, 11040};
  if (name == "w6800") return {{&w6800}, 12040};
  if (name == "gfx90a") return {{&mi210, &mi210}, 12040};
  if (name == "mixed") return {{&a100, &w6800}, 12040};
  return {{}, 12040};
}

struct Driver {
  bool started = false, forked = false;
  std::vector<Device> devices;
};
Driver* const drivers = new Driver[2];
auto& all_contexts = *new std::set<Context*>;

[[gnu::constructor]] void notice_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    for (int i : {0, 1}) drivers[i].forked = drivers[i].started;
  });
}

// A mask lists indices into `slots`. It ends at the first entry that is not a new, valid index.
std::vector<int> masked(const std::vector<int>& slots, const char* variable) {
  const char* next = std::getenv(variable);
  if (!next) return slots;
  std::vector<int> kept;
  for (char* end;; next = end + 1) {
    size_t index = std::strtol(next, &end, 10);
    if (end == next || index >= slots.size() || std::count(kept.begin(), kept.end(), slots[index])) break;
    kept.push_back(slots[index]);
    if (*end != ',') break;
  }
  return kept;
}

std::vector<int> visible_slots(Vendor vendor) {
  std::vector<int> slots;
  for (size_t i = 0; i < profile().cards.size(); ++i)
    if (profile().cards[i]->vendor == vendor) slots.push_back(i);
  if (vendor == Vendor::cuda) return masked(slots, "CUDA_VISIBLE_DEVICES");
  slots = masked(slots, "ROCR_VISIBLE_DEVICES");
  for (const char* variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"})
    if (!setting(variable).empty()) return masked(slots, variable);
  return slots;
}

}  // namespace

const Model* Profile::first(Vendor vendor) const {
  for (const Model* card : cards)
    if (card->vendor == vendor) return card;
  return nullptr;
}

const Profile& profile() {
  static const Profile& chosen = *new Profile(named_profile(setting("STANDIN_PROFILE")));
  return chosen;
}

bool initialize(Vendor vendor) {
  Driver& driver = drivers[int(vendor)];
  require(!driver.forked, not_initialized, "this process was forked after initialisation");
  if (!driver.started) {
    driver.started = true;
    std::string memory = setting("STANDIN_MEMORY");
    size_t total = memory.empty() ? size_t(8) << 30 : std::strtoull(memory.c_str(), nullptr, 10);
    bool one_card = vendor == Vendor::cuda && enabled("STANDIN_MIG");
    for (int slot : visible_slots(vendor))
      driver.devices.push_back(
          {*profile().cards[slot], int(driver.devices.size()), slot, 0x17 + (one_card ? 0 : 0x20 * slot), total});
    for (Device& device : driver.devices) {
      if (int units = std::atoi(setting("STANDIN_COMPUTE_UNITS").c_str())) device.model.processors = units;
      device.primary = &new_context(device);
      if (vendor == Vendor::cuda) device.primary->users = 0;  // inactive until retained
    }
  }
  return !driver.devices.empty();
}

std::vector<Device>& devices(Vendor vendor) {
  Driver& driver = drivers[int(vendor)];
  require(driver.started && initialize(vendor), not_initialized, "the driver is not initialised");
  return driver.devices;
}

Device& device(Vendor vendor, int ordinal) {
  require(size_t(ordinal) < devices(vendor).size(), invalid_device, "no such device");
  return devices(vendor)[ordinal];
}

void copy_text(char* to, int capacity, const std::string& text) {
  require(capacity > 0, invalid_value, "no room for the text");
  std::snprintf(&at(to), capacity, "%s", text.c_str());
}

std::string bus_id(const Device& device) {
  char text[32];
  std::snprintf(text, sizeof text, "0000:%02x:00.0", device.bus);
  return text;
}

bool can_access_peer(const Device& device, const Device& peer) { return &device != &peer && device.model.peer_access; }

Vendor Context::vendor() const { return device->model.vendor; }

Context& Context::healthy() {
  require(!fault, fault, "a kernel has faulted in this context");
  return *this;
}

const std::set<Context*>& contexts() { return all_contexts; }

Context& new_context(Device& device) {
  auto* context = new Context;
  context->device = &device;
  context->users = 1;
  all_contexts.insert(context);
  return *context;
}

void release(Context& context) {
  require(context.users > 0, invalid_context, "the context is not retained");
  if (--context.users) return;
  drop_streams(context);
  drop_modules(context);
  drop_memory(context);
  context.peers.clear();
}

void enable_peer(Context& context, Context& peer, unsigned flags) {
  require(flags == 0, invalid_value, "flags must be 0");
  require(can_access_peer(*context.device, *peer.device), peer_unsupported, "these devices are not peers");
  require(context.peers.insert(&peer).second, peer_already_enabled, "peer access is already on");
}

ContextStack& context_stack() {
  static thread_local ContextStack stack;
  return stack;
}

}  // namespace standin
