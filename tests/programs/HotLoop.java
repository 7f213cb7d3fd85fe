// what: a loop that the JVM compiles, with a collection and a null check that faults in compiled code
// build: javac -d . {src}
public class HotLoop {
    static int first(int[] cell) {
        return cell[0];
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 1; i <= 5_000_000; i++)
            sum += first(new int[] {i % 7});
        System.gc();
        try {
            first(null);
        } catch (NullPointerException expected) {
            System.out.println(sum);
        }
    }
}
