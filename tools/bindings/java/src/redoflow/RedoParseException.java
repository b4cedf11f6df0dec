package redoflow;

/** A statement was refused. The parser stays usable. */
public final class RedoParseException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Failure failure;

  RedoParseException(Failure failure) {
    super(failure.message());
    this.failure = failure;
  }

  public Failure failure() {
    return failure;
  }
}
