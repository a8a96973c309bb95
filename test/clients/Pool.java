import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.List;

/** Prints what JDBC, in a pool, finds on a server that has the table t and the sample s. */
public class Pool {
    public static void main(String[] args) throws SQLException {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + args[0] + "/postgres?user=postgres");
        config.setMaximumPoolSize(1);
        config.setReadOnly(true);
        config.setSchema("public");
        try (HikariDataSource pool = new HikariDataSource(config); Connection connection = pool.getConnection()) {
            DatabaseMetaData about = connection.getMetaData();
            System.out.println("valid " + connection.isValid(5) + " " + connection.getTransactionIsolation() + " " + connection.getSchema());
            print("schemas", about.getSchemas(), "TABLE_SCHEM");
            print("catalogs", about.getCatalogs(), "TABLE_CAT");
            print("tables", about.getTables(null, "public", "_", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
            print("columns", about.getColumns(null, "public", "t", "%"), "COLUMN_NAME", "TYPE_NAME", "DATA_TYPE", "ORDINAL_POSITION");
            print("keys", about.getPrimaryKeys(null, "public", "t"), "COLUMN_NAME");
            connection.setAutoCommit(false);
            PreparedStatement query = connection.prepareStatement("SELECT shop, count(*), max(day) FROM t WHERE day = ? AND day < ? AND n = ANY(?) AND shop <> ? GROUP BY 1");
            query.setFetchSize(1);
            // From its fifth run on, the driver prepares it on the server and asks for binary results.
            for (int run = 0; run < 7; run++) {
                query.setDate(1, Date.valueOf("2024-01-02"));
                query.setTimestamp(2, Timestamp.valueOf("2024-01-03 00:30:00"));
                query.setArray(3, connection.createArrayOf("int8", new Long[] {1L, 11L, 31L}));
                query.setString(4, "c");
                print("rows", query.executeQuery(), "shop", "count", "max");
            }
            ResultSet estimate = connection.createStatement().executeQuery("SELECT sum(n) FROM s");
            estimate.next();
            System.out.println("estimate " + estimate.getLong(1) + " " + estimate.getMetaData().getColumnName(1));
            print("zone", connection.createStatement().executeQuery("SELECT '2024-01-01 20:00+00'::timestamptz::date AS day"), "day");
            connection.commit();
        }
    }

    static void print(String title, ResultSet result, String... columns) throws SQLException {
        List<String> cells = new ArrayList<>();
        while (result.next()) {
            for (String column : columns) {
                cells.add(result.getString(column));
            }
        }
        System.out.println(title + " " + cells);
    }
}
