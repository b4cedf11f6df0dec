package redoflow;

import java.util.Optional;

/** What became of one statement: a change, or the reason why there is none. */
public final class Result {
  private final Change change;
  private final Failure failure;

  Result(Change change, Failure failure) {
    this.change = change;
    this.failure = failure;
  }

  /**
   * Gives the change.
   *
   * @throws RedoParseException when the statement was refused
   */
  public Change change() {
    if (failure != null) {
      throw new RedoParseException(failure);
    }
    return change;
  }

  public Optional<Failure> failure() {
    return Optional.ofNullable(failure);
  }
}
