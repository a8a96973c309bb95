import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Both passes in Flink's batch SQL, on a topic of the "short" shape. Arguments: brokers, topic, M. */
public class FlinkJob {
  public static void main(String[] args) throws Exception {
    TableEnvironment flink = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    flink.getConfig().set("parallelism.default", "" + Runtime.getRuntime().availableProcessors());
    flink.executeSql(String.format("""
        CREATE TABLE t (y STRING, d STRING, dn STRING, c STRING, k STRING, g STRING, a STRING, v DOUBLE) WITH (
          'connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = '%s', 'properties.group.id' = 'flink',
          'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset', 'format' = 'csv')""", args[0], args[1]));
    var strata = new java.util.ArrayList<org.apache.flink.types.Row>();
    flink.executeSql("SELECT k, COUNT(*), STDDEV_POP(v) / AVG(ABS(v)) FROM t GROUP BY k").collect().forEachRemaining(strata::add);
    double gamma = strata.stream().mapToDouble(row -> row.<Double>getFieldAs(2)).sum();
    var plan = new java.util.StringJoiner(", ");
    for (var row : strata) {
      long size = Math.round(Long.parseLong(args[2]) * row.<Double>getFieldAs(2) / gamma);
      double limit = (size + 6 * Math.sqrt(size) + 12) / row.<Long>getFieldAs(1);
      plan.add(String.format(java.util.Locale.ROOT, "(CAST(_UTF16'%s' AS STRING), %d, %e)", row.getField(0), size, limit));
    }
    flink.executeSql("SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY r) AS place FROM (SELECT *, RAND() AS r FROM t) "
        + "JOIN (VALUES " + plan + ") AS p(pk, quota, cut) ON k = pk WHERE r < cut) WHERE place <= quota").collect().forEachRemaining(System.out::println);
  }
}
