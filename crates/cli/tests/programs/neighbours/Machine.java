// Writes 600 bytes of payload.dat, by a stream, a channel in a thread and a child. The virtual
// machine's own signals, for a full stack and for interrupting a blocked call, must still work.
import java.io.FileOutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;

public class Machine {
    static int descend() {
        return descend() + 1;
    }

    public static void main(String[] arguments) throws Exception {
        Path payload = Path.of("payload.dat");
        try (var stream = new FileOutputStream(payload.toFile())) {
            stream.write(new byte[100]);
        }
        var task = new FutureTask<String>(() -> {
            Files.write(payload, new byte[200], StandardOpenOption.APPEND);
            try {
                return "read " + Pipe.open().source().read(ByteBuffer.allocate(1));
            } catch (ClosedByInterruptException expected) {
                return "interrupted";
            }
        });
        Thread thread = new Thread(task);
        thread.start();
        while (!isReading(thread)) Thread.sleep(5);
        thread.interrupt();
        System.out.println(task.get());

        try {
            descend();
        } catch (StackOverflowError expected) {
            System.out.println("stack overflow");
        }
        new ProcessBuilder("sh", "-c", "head -c 300 /dev/zero >> payload.dat").start().waitFor();
        System.out.println(Files.readAllBytes(payload).length + " bytes " + new TreeMap<>(System.getenv()));
        System.exit(3);
    }

    static boolean isReading(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        return stack.length > 0 && stack[0].isNativeMethod() && stack[0].getMethodName().startsWith("read");
    }
}
