package io.forelog.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.HexFormat;

/** Keeps users' text from acting on a terminal. */
public final class Escapes {
    private static final HexFormat HEX = HexFormat.of();

    private Escapes() {}

    /** Shows control characters as {@code \n} or {@code \x1b}. Tabs stay. */
    static String text(CharSequence text) {
        StringBuilder shown = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '\t' || !acts(c)) {
                shown.append(c);
            } else if (c == '\n' || c == '\r') {
                shown.append(c == '\n' ? "\\n" : "\\r");
            } else {
                shown.append(c < 0x80 ? "\\x" + HEX.toHexDigits((byte) c) : unicode(c));
            }
        }
        return shown.toString();
    }

    /** Like {@link #text(CharSequence)}, and shows each byte that is not UTF-8 as {@code \xff}. */
    static String text(ByteBuffer bytes) {
        CharsetDecoder decoder = UTF_8.newDecoder();
        CharBuffer chars = CharBuffer.allocate(1024);
        StringBuilder shown = new StringBuilder();
        while (bytes.hasRemaining()) {
            CoderResult result = decoder.decode(bytes, chars.clear(), true);
            shown.append(text(chars.flip()));
            if (result.isError()) {
                shown.append("\\x").append(HEX.toHexDigits(bytes.get()));
            }
        }
        return shown.toString();
    }

    /** Escapes what JSON allows in a string and a terminal acts on. The result is the same JSON value. */
    public static String json(String json) {
        StringBuilder shown = new StringBuilder(json.length());
        for (int i = 0; i < json.length(); i++) {
            char c = json.charAt(i);
            shown.append(c >= ' ' && acts(c) ? unicode(c) : String.valueOf(c));
        }
        return shown.toString();
    }

    private static String unicode(char c) {
        return "\\u" + HEX.toHexDigits(c);
    }

    /** Control characters, line separators, and the marks that reorder text. */
    private static boolean acts(char c) {
        return Character.isISOControl(c) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    }
}
