/* The ring's protocol on shared memory, small enough for spin to visit every state: publishing,
 * scrubbing, credit, and sleeping and waking in both directions.
 *
 * Each end's stores wait in a buffer, and reach memory at any time and in any order. Loads are not
 * reordered. Defining one of the WITHOUT_ names removes a step, and the check must then fail: with
 * a wrong assertion for wrong data, or with an invalid end state for an end that sleeps for ever.
 * With REMOTE_FENCE a sleeper fences both ends, as membarrier does; otherwise each fences itself. */

#define LINES 3
#define RECORDS 5
#define SENDER 0
#define RECEIVER 1

/* A line's first word holds a mark or, in a record's second line, payload. */
#define WORD(at) ((at) % LINES)
#define BODY(at) (LINES + (at) % LINES)
#define CREDIT (2 * LINES)
#define SLEEPS(who) (2 * LINES + 1 + (who))
#define PLACES (2 * LINES + 3)
#define MARK(at) ((at) / LINES + 1)

byte memory[PLACES];
byte pending[2 * PLACES]; /* The value plus one, or 0. */
bool woken[2];            /* A byte waits in that end's socket. */
bool twoLines[RECORDS];
byte head, tail;
byte lines; /* That the sender needs. */
hidden byte k;

#define PENDING(who, place) pending[(who) * PLACES + (place)]
#define LOAD(who, place) (PENDING(who, place) -> PENDING(who, place) - 1 : memory[place])
#define STORE(who, place, value) PENDING(who, place) = (value) + 1
#define RETIRE(who, place) \
  if :: PENDING(who, place) -> memory[place] = PENDING(who, place) - 1; PENDING(who, place) = 0 \
     :: else fi
#define FENCE(who) d_step { for (k : 0 .. PLACES - 1) { RETIRE(who, k) }; k = 0 }
#define READY(who) \
  (who == SENDER -> head + lines - LOAD(SENDER, CREDIT) <= LINES : LOAD(RECEIVER, WORD(tail)) == MARK(tail))

active [2 * PLACES] proctype Retire() {
end:
  do
  :: d_step { pending[_pid] -> memory[_pid % PLACES] = pending[_pid] - 1; pending[_pid] = 0 }
  od
}

inline Wake(who, other) {
#if !defined(REMOTE_FENCE) && !defined(WITHOUT_WAKERS_FENCE)
  FENCE(who);
#endif
  if
  :: LOAD(who, SLEEPS(other)) -> STORE(who, SLEEPS(other), 0); FENCE(who); woken[other] = true
  :: else
  fi
}

/* Stands for the whole wait: it may spin for any time, and so may arm at any time. */
inline Await(who, other) {
  do
  :: READY(who) -> break
  :: else ->
    STORE(who, SLEEPS(who), 1);
#ifndef WITHOUT_SLEEPERS_FENCE
    FENCE(who);
#ifdef REMOTE_FENCE
    FENCE(other);
#endif
#endif
    if
#ifndef WITHOUT_LAST_LOOK
    :: READY(who)
#endif
    :: else -> woken[who]
    fi;
    STORE(who, SLEEPS(who), 0);
    woken[who] = false
  od
}

active proctype Sender() {
  byte n;
  for (n : 0 .. RECORDS - 1) {
    if :: twoLines[n] = true :: skip fi;
    lines = 1 + twoLines[n];
#ifndef WITHOUT_CREDIT_CHECK
    Await(SENDER, RECEIVER);
#endif
    STORE(SENDER, BODY(head), n + 1);
    /* The worst payload looks like the next lap's mark. At the ring's end it goes in the margin. */
    if
    :: twoLines[n] && WORD(head + 1) != 0 -> STORE(SENDER, WORD(head + 1), MARK(head + 1 + LINES))
    :: else
    fi;
#ifndef WITHOUT_RELEASE
    FENCE(SENDER);
#endif
    STORE(SENDER, WORD(head), MARK(head));
    head = head + 1 + twoLines[n];
    Wake(SENDER, RECEIVER)
  }
}

active proctype Receiver() {
  byte n;
  for (n : 0 .. RECORDS - 1) {
    Await(RECEIVER, SENDER);
    assert(LOAD(RECEIVER, BODY(tail)) == n + 1);
#ifndef WITHOUT_SCRUB
    if
    :: twoLines[n] && LOAD(RECEIVER, WORD(tail + 1)) == MARK(tail + 1 + LINES) ->
      STORE(RECEIVER, WORD(tail + 1), 0)
    :: else
    fi;
#endif
    tail = tail + 1 + twoLines[n];
#ifndef WITHOUT_CREDIT_RELEASE
    FENCE(RECEIVER);
#endif
    STORE(RECEIVER, CREDIT, tail);
#ifndef WITHOUT_CREDIT_WAKE
    Wake(RECEIVER, SENDER)
#endif
  }
}
