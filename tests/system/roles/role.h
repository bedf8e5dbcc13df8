/* One program with many roles. Its first argument names the role, and its second is a detail. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

/* Defines a role that runs between MPI_Init and MPI_Finalize. */
#define ROLE(name) DEFINE_ROLE(name, MPI_THREAD_SINGLE)
#define THREADED_ROLE(name) DEFINE_ROLE(name, MPI_THREAD_MULTIPLE)
/* Defines one that starts MPI itself, if at all. */
#define BARE_ROLE(name) DEFINE_ROLE(name, kNoInit)
#define DEFINE_ROLE(name, level)                                                            \
  static void name(void);                                                                   \
  __attribute__((constructor)) static void Offer##name(void) { Offer(#name, name, level); } \
  static void name(void)

#define CHECK(holds) Check(holds, #holds, __FILE__, __LINE__)

enum { kNoInit = -1 };

extern int rank;
extern int size;
extern char** arguments;

void Offer(const char* name, void (*play)(void), int level);
void Check(bool holds, const char* text, const char* file, int line);
/* Whether the detail has this word. */
bool Given(const char* word);

/* Ranks signal to each other behind MPI's back, with files in the working directory. */
void Tell(const char* news, int number);
bool Told(const char* news, int number);
void AwaitOutsideMpi(const char* news, int number);

/* Runs this program in its present role. */
int SpawnSelf(int ranks, MPI_Info info, MPI_Comm parents, MPI_Comm* children);
int ClassOf(int code);
int NumberIn(const char* variable);

void ReturnErrors(void);
/* The world's ranks from `first` to `last`. */
MPI_Group Ranks(int first, int last);
/* The value of a hint, or "". It frees `info`. */
const char* TakeHint(MPI_Info info, const char* key);
