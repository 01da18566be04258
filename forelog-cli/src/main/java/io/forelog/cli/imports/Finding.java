package io.forelog.cli.imports;

/** Something wrong with a source. What is no damage is a warning. */
public record Finding(boolean isDamage, String text) {}
