// Two C libraries number their thread-specific keys independently, but keep a thread's values in one table. So the
// loaded libraries would overwrite the values of others, such as CUDA's driver, and all their keys must come from ours.
//
// The second C library cannot be prepared beforehand: plugins see the symbols only of the first library in a link map.
#include "src/engine/clients/plumed/isolation.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <pthread.h>

#include <array>
#include <bitset>
#include <climits>

#include "src/engine/clients/plumed/imports.hpp"

namespace tessera {
namespace {

constexpr pthread_key_t key_count = PTHREAD_KEYS_MAX;
using ThreadValues = std::array<void*, key_count>;

/// One C library's functions for keys. The defaults are ours.
struct KeyCalls {
  decltype(&pthread_key_create) create = pthread_key_create;
  decltype(&pthread_key_delete) free = pthread_key_delete;
  decltype(&pthread_getspecific) get = pthread_getspecific;
  decltype(&pthread_setspecific) set = pthread_setspecific;

  /// Leaves this thread without values.
  ThreadValues take_values() const {
    ThreadValues values{};
    for (pthread_key_t key = 0; key < key_count; ++key) {
      values[key] = get(key);
      if (values[key] != nullptr) set(key, nullptr);
    }
    return values;
  }
};

KeyCalls key_calls_beside(void* library) {
  Lmid_t map = 0;
  dlinfo(library, RTLD_DI_LMID, &map);
  void* threads = dlmopen(map, LIBPTHREAD_SO, RTLD_NOW);  // has the keys before glibc 2.34
  KeyCalls calls;
  find_function(threads, calls.create, "pthread_key_create");
  find_function(threads, calls.free, "pthread_key_delete");
  find_function(threads, calls.get, "pthread_getspecific");
  find_function(threads, calls.set, "pthread_setspecific");
  return calls;
}

/// By the second C library's key.
std::array<pthread_key_t, key_count> our_keys;

void* get_with_our_key(pthread_key_t key) { return pthread_getspecific(our_keys[key]); }
int set_with_our_key(pthread_key_t key, const void* value) { return pthread_setspecific(our_keys[key], value); }

/// Pairs each key that the libraries took as they were loaded with one of ours. Of the other keys, it leaves the second
/// C library only a few, whose numbers ours sets aside for good.
void assign_keys(const KeyCalls& theirs, const ThreadValues& their_values) {
  std::bitset<key_count> unused;
  for (pthread_key_t key = 0; theirs.create(&key, nullptr) == 0;) unused[key] = true;
  for (pthread_key_t key = 0; key < key_count; ++key) {
    our_keys[key] = key;
    if (!unused[key] && pthread_key_create(&our_keys[key], nullptr) == 0) set_with_our_key(key, their_values[key]);
  }
  int spare_keys = 16;
  for (pthread_key_t key = 0; spare_keys > 0 && pthread_key_create(&key, nullptr) == 0;) {
    if (unused[key] && theirs.free(key) == 0) --spare_keys;
  }
}

}  // namespace

void* load_isolated(const char* path) {
  const ThreadValues our_values = KeyCalls{}.take_values();
  void* library = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
  const KeyCalls theirs = library != nullptr ? key_calls_beside(library) : KeyCalls{};
  const ThreadValues their_values = theirs.take_values();
  for (pthread_key_t key = 0; key < key_count; ++key) {
    if (our_values[key] != nullptr) pthread_setspecific(key, our_values[key]);
  }
  if (library == nullptr) return nullptr;

  assign_keys(theirs, their_values);
  link_map* loaded = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  for (; loaded != nullptr; loaded = loaded->l_next) {
    if (loaded->l_ld == nullptr) continue;  // the loader itself, which all link maps share
    replace_imports(*loaded, {{"pthread_getspecific", reinterpret_cast<void*>(get_with_our_key)},
                              {"pthread_setspecific", reinterpret_cast<void*>(set_with_our_key)}});
  }
  return library;
}

}  // namespace tessera
