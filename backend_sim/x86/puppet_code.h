// The machine code of a puppet, which debug/puppet.h explains. It is made of slots of one size, and keeps nothing on
// its stack but return addresses.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace twinwarp::sim::cpu::puppet {

constexpr std::size_t kSlotBytes = 16;
using SlotCode = std::array<std::uint8_t, kSlotBytes>;

// Switches to `stack`, whose top word is a slot's kResume. That goes on at `target`, with `result` in the registers of
// a function's result. It returns when the puppet next calls kAdvance.
using Enter = void (*)(std::uintptr_t callee, std::uintptr_t target, const void* stack, std::uint64_t result);

// r8 holds the host's stack pointer meanwhile.
constexpr SlotCode kAdvance = {
    0x4c,
    0x89,
    0xc4,  // mov %r8, %rsp
    0xc3,  // ret
};
constexpr SlotCode kEnter = {
    0x49, 0x89, 0xe0,              // mov %rsp, %r8
    0x48, 0x89, 0xd4,              // mov %rdx, %rsp
    0x48, 0x89, 0xc8,              // mov %rcx, %rax
    0x66, 0x48, 0x0f, 0x6e, 0xc1,  // movq %rcx, %xmm0
    0xc3,                          // ret
};

// A function's first slot, which leads into the next. gdb skips a prologue only if it starts with the first two
// instructions. A call that gdb itself makes has a small number in rax, and traps.
constexpr std::uint64_t kRealCall = ~std::uint64_t{0};
constexpr SlotCode kFunctionEntry = {
    0x55,                    // push %rbp
    0x48, 0x89, 0xe5,        // mov %rsp, %rbp
    0x5d,                    // pop %rbp
    0x48, 0x83, 0xf8, 0x08,  // cmp $8, %rax
    0x77, 0x06,              // ja kInside of the next slot
    0xcc, 0xcc, 0xcc, 0xcc, 0xcc,
};

// The places in any other slot.
constexpr std::size_t kStart = 0, kInside = 1, kResume = 6, kCall = 8, kAfterCall = 10, kTrap = 12, kReturn = 15;

// `to_advance` is the distance from the slot to kAdvance.
inline SlotCode slot_code(std::int64_t to_advance) {
  SlotCode code = {
      0x90,                 // kStart: nop
      0xe8, 0,    0, 0, 0,  // kInside: call kAdvance
      0xff, 0xe6,           // kResume: jmp *%rsi
      0xff, 0xd7,           // kCall: call *%rdi
      0xeb, 0xf5,           // kAfterCall: jmp kInside
      0xcc,                 // kTrap: int3
      0xeb, 0xf2,           // jmp kInside
      0xc3,                 // kReturn: ret
  };
  const auto distance = static_cast<std::int32_t>(to_advance - static_cast<std::int64_t>(kResume));
  std::memcpy(&code[kInside + 1], &distance, sizeof distance);
  return code;
}

// For unwinding, as DWARF's call frame instructions.
constexpr std::uint8_t kStackPointerColumn = 7, kReturnAddressColumn = 16;
constexpr std::uint8_t kFrameRules[] = {0x0c, 7, 8, 0x80 | 16, 1};  // The CFA is rsp + 8, and rip lies just below it.
constexpr std::uint8_t kOutermostRules[] = {0x07, 16};              // rip is undefined.
constexpr std::uint8_t kEntryRules[] = {0x41, 0x0e, 16, 0x86, 2, 0x44, 0x0e, 8, 0xc6};  // While rbp is pushed.
constexpr std::uint16_t kElfMachine = 62;

}  // namespace twinwarp::sim::cpu::puppet
