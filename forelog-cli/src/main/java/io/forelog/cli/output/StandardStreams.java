package io.forelog.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The standard streams.
 *
 * @param out takes data; a write to it fails as {@link ClosedPipe} if no one reads it any more
 * @param err takes summaries, progress and errors
 */
public record StandardStreams(
        InputStream in, OutputStream out, PrintStream err, boolean outIsTerminal, boolean errIsTerminal) {
    private static final int TYPE_BITS = 0xF000;
    private static final int PIPE = 0x1000;
    private static final int SOCKET = 0xC000;

    /** Whoever read the output has had enough. */
    public static final class ClosedPipe extends IOException {
        private static final long serialVersionUID = 1L;
    }

    public static StandardStreams system() {
        // Not System.out, which swallows errors.
        OutputStream out = new FilterOutputStream(new FileOutputStream(FileDescriptor.out)) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                try {
                    this.out.write(bytes, offset, length);
                } catch (IOException e) {
                    throw outputIsPipe(e)
                            ? new ClosedPipe()
                            : new Failure(Failure.OTHER, "cannot write the output: " + e.getMessage(), e);
                }
            }
        };
        PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
        return new StandardStreams(new FileInputStream(FileDescriptor.in), out, err, isTerminal(1), isTerminal(2));
    }

    /** Tells the user something, on a line of its own. */
    public void say(String message) {
        err.println(Escapes.text(message));
    }

    /** Prints a line of a report. */
    public void print(String line) throws IOException {
        out.write((Escapes.text(line) + "\n").getBytes(UTF_8));
    }

    private static boolean outputIsPipe(IOException error) {
        try {
            int type = (Integer) Files.getAttribute(Path.of("/dev/fd/1"), "unix:mode") & TYPE_BITS;
            return type == PIPE || type == SOCKET;
        } catch (IOException | UnsupportedOperationException e) {
            return String.valueOf(error.getMessage()).contains("pipe");
        }
    }

    // System.console() is null as soon as the input is redirected, so it serves only where there is no /proc.
    @SuppressWarnings("SystemConsoleNull")
    private static boolean isTerminal(int descriptor) {
        try {
            String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
            return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty") || device.equals("/dev/console");
        } catch (IOException | UnsupportedOperationException e) {
            return System.console() != null;
        }
    }
}
