package redoflow;

import java.util.Optional;
import java.util.OptionalInt;

/**
 * A column as the dictionary describes it.
 *
 * @param type Oracle's name without sizes; empty when the dictionary lacks the column
 * @param scale for a timestamp, its fraction digits
 * @param keyPosition from 1 in the primary key, else 0
 */
public record Column(
    String name,
    String type,
    OptionalInt precision,
    OptionalInt scale,
    Optional<Boolean> nullable,
    int keyPosition) {}
