"""A file of Kafka properties is checked before any broker is asked."""

from support import ORDERS, redoflow, write


def errors_of(text, *options):
    given = ["-o", "kafka://127.0.0.1:1/p", "--kafka-properties", write("kafka.properties", text), *options]
    return redoflow("replay", ORDERS / "redo.csv", *given, exit=2).errors


def test_a_name_with_two_values_is_refused():
    errors = errors_of("sasl.password=Hunter1\n# The new one:\nsasl.password = Hunter2\n")
    assert "kafka.properties:3: sasl.password has another value" in errors
    assert "Hunter" not in errors


def test_a_value_may_be_repeated_and_the_command_line_wins():
    errors = errors_of("linger.ms=1\nlinger.ms = 1\n", "--kafka-property", "linger.ms=soon")
    assert "refuses the value of" in errors
