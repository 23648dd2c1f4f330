#pragma once

// Defines NAME, of two arguments, as a jump to the function that `choose_NAME(first, second, &first, caller)` returns.
// The loader's functions search from their caller's file, so they must be reached by a jump, which C++ cannot promise.
// clang-format off
#define TWINWARP_JUMP_TO_CHOSEN(name)                     \
  __asm__(".pushsection .text." #name ", \"ax\", @progbits\n" \
          ".globl " #name "\n"                            \
          ".type " #name ", @function\n"                  \
          #name ":\n"                                     \
          ".cfi_startproc\n"                              \
          "endbr64\n"                                     \
          "sub $24, %rsp\n"                               \
          ".cfi_adjust_cfa_offset 24\n"                   \
          "mov %rdi, (%rsp)\n"                            \
          "mov %rsi, 8(%rsp)\n"                           \
          "mov %rsp, %rdx\n"                              \
          "mov 24(%rsp), %rcx\n"                          \
          "call choose_" #name "\n"                       \
          "mov (%rsp), %rdi\n"                            \
          "mov 8(%rsp), %rsi\n"                           \
          "add $24, %rsp\n"                               \
          ".cfi_adjust_cfa_offset -24\n"                  \
          "jmp *%rax\n"                                   \
          ".cfi_endproc\n"                                \
          ".size " #name ", . - " #name "\n"              \
          ".popsection")
// clang-format on
