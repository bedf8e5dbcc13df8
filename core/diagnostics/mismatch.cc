#include "core/diagnostics/mismatch.h"

#include "absl/strings/str_cat.h"

namespace ingot {

std::optional<std::string> FindMismatch(const Worker& worker, size_t most) {
  const auto& begun = worker.history().entries;
  for (const Message* message : worker.unexpected().Some(most)) {
    const Envelope& envelope = message->envelope;
    const Signature theirs = Signature::Of(envelope);
    // Only a communicator's collectives are numbered in one order by all of its ranks.
    if (theirs.kind == 0 || theirs.kind >= Signature::kNames.size() ||
        context::SpaceOf(envelope.context) != context::Space::kCommunicator)
      continue;
    const auto* own = std::ranges::find_if(begun, [&](const CollectiveHistory::Entry& each) {
      return each.number == envelope.tag && each.call != nullptr &&
             each.context == context::BaseOf(envelope.context);
    });
    if (own == begun.end() || own->signature == theirs ||
        std::max(own->signature.kind, theirs.kind) == Signature::kInternal)
      continue;
    const std::string other =
        theirs.kind == Signature::kInternal
            ? "a collective on a communicator, window or file"
            : absl::StrCat("MPI_", std::string(Signature::kNames[theirs.kind]));
    return absl::StrCat("mismatched collectives: it called ", own->call, " where rank ",
                        message->peer->rank, " called ", other,
                        theirs.kind == own->signature.kind ? " with another root or operation" : "",
                        "; all ranks must make the same calls in the same order");
  }
  return std::nullopt;
}

}  // namespace ingot
