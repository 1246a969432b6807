import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.MessageDigest;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongUnaryOperator;

/** Methods MODE MILLISECONDS: runs code whose callers are known. Tests find lines by comments. */
public class Methods {
    static volatile boolean isOver;
    static volatile long sink;
    static long rounds = 100_000;

    static long spin(long value, long rounds) {
        for (long i = 0; i < rounds; i++) value = value * 31 + (value >>> 7) + i; // spins
        return value;
    }

    static long work(long value) {
        return spin(value, 3 * rounds);
    }

    static long work(long value, String[] unused) {
        return spin(value, rounds);
    }

    static void split() {
        while (!isOver) {
            sink = work(sink);
            sink = work(sink, null);
        }
    }

    static void inlined() {
        rounds = 10;
        for (int i = 0; i < 30_000; i++) sink = work(sink) + work(sink, null);
        rounds = 100_000;
        split();
    }

    static final int[] NEXT = {1, 2, 0}, ZEROS = new int[4];

    static int hop(int at) {
        do at = NEXT[at]; while (at != 0);
        return at;
    }

    /** Its own work comes right before a short loop that is inlined into it. */
    static long divide(long value) {
        value = value / (ZEROS[0] + 7) + value % (ZEROS[1] + 13);
        value = value / (ZEROS[2] + 7) + value % (ZEROS[3] + 11);
        value = value / (ZEROS[0] + 3) + value % (ZEROS[2] + 5);
        return value * 0x9E3779B97F4A7C15L + 12345 + hop(1);
    }

    static long divideOften(long value) {
        for (int i = 0; i < 1000; i++) value = divide(value);
        return value;
    }

    static final LongUnaryOperator[] STEPS = {x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7};

    static long inner(long value) {
        return STEPS[(int) (value & 3)].applyAsLong(value) + 1;
    }

    static long middle(long value) {
        return inner(value) + inner(value + 1);
    }

    static long outer(long value) {
        return middle(value) ^ middle(value + 2);
    }

    /** Most of its time goes to entering and leaving methods. */
    static void calls() {
        for (long i = 0; !isOver; i++) sink = outer(i);
    }

    static void stubs() throws Throwable {
        MethodType type = MethodType.methodType(long.class, long.class);
        MethodHandle handle = MethodHandles.lookup().findStatic(Methods.class, "inner", type);
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        byte[] bytes = new byte[2048];
        while (!isOver) {
            sink += digest.digest(bytes.clone())[0];
            for (int i = 0; i < 20; i++) {
                System.arraycopy(bytes, i, bytes, 1024, 1000);
                sink += (long) Math.pow(1.5 + i, Math.sin(sink)) + (long) handle.invokeExact(sink);
            }
        }
    }

    /** The runtime calls this from its native code. */
    static class Initialized {
        static {
            split();
        }
    }

    /** Its compiled frame is given up while it waits for split(). */
    static void hopeful(Shape shape, boolean isLast) {
        sink += shape.corners();
        hope(isLast);
        sink += shape.corners();
    }

    static void hope(boolean isLast) {
        changeIf(isLast);
    }

    static void changeIf(boolean isLast) {
        if (!isLast) return;
        sink += Square.make().corners();
        split();
    }

    static class Shape {
        int corners() { return 0; }
    }

    static class Square extends Shape {
        static Shape make() { return new Square(); }
        int corners() { return 4; }
    }

    static void deoptimised() {
        Shape shape = new Shape();
        for (int i = 0; i <= 30_000; i++) hopeful(shape, i == 30_000);
    }

    public static class TwinA implements Runnable {
        public void run() {
            long value = 0;
            for (long end = System.nanoTime() + 40_000_000; System.nanoTime() < end; )
                for (int i = 0; i < 10_000; i++) value = value * 31 + (value >>> 7);
            if (value == 1) System.out.println();
        }
    }

    static class Loader extends ClassLoader {
        Runnable twin(String name) throws Exception {
            byte[] bytes = Methods.class.getResourceAsStream("Methods$TwinA.class").readAllBytes();
            bytes = new String(bytes, "ISO-8859-1").replace("TwinA", name).getBytes("ISO-8859-1");
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void runB() throws Exception {
        new Loader().twin("TwinB").run();
    }

    static void runC() throws Exception {
        new Loader().twin("TwinC").run();
    }

    /** Each class and its code take the memory of the one before. */
    static void unloaded() throws Exception {
        for (int i = 0; !isOver; i++, System.gc(), System.gc(), pause(20))
            if (i % 3 == 0) runB(); else runC();
    }

    /** After a yield, the outer frames of a virtual thread stay in the heap. */
    static void nest(int depth) {
        if (depth > 0) nest(depth - 1);
        else for (; !isOver; Thread.yield()) sink = work(sink);
    }

    static void virtual() throws Exception {
        Runnable job = () -> nest(50);
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, job)).join();
    }

    static final Object FIRST = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();

    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void enterFirst() {
        synchronized (FIRST) { pause(20); }
    }

    static synchronized void enterSecond() {
        pause(20);
    }

    static void takeLock() {
        LOCK.lock();
        pause(20);
        LOCK.unlock();
    }

    static void contend() {
        Runnable[] jobs = {Methods::enterFirst, Methods::enterSecond, Methods::takeLock};
        for (int i = 0; i < 3 * jobs.length; i++) {
            Runnable job = jobs[i % jobs.length];
            new Thread(() -> {
                for (; !isOver; pause(1)) job.run();
            }).start();
        }
    }

    public static void main(String[] arguments) throws Throwable {
        Thread timer = new Thread(() -> {
            pause(Long.parseLong(arguments[1]));
            isOver = true;
        });
        timer.start();
        System.out.println("started");
        switch (arguments[0]) {
            case "split": split(); break;
            case "inlined": inlined(); break;
            case "unloaded": unloaded(); break;
            case "virtual": virtual(); break;
            case "divide": while (!isOver) sink = divideOften(sink); break;
            case "calls": calls(); break;
            case "stubs": stubs(); break;
            case "upcall": new Initialized(); break;
            case "deoptimised": deoptimised(); break;
            case "contend": contend(); break;
            default: throw new IllegalArgumentException(arguments[0]);
        }
    }
}
