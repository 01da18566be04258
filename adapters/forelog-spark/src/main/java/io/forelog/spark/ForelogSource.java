package io.forelog.spark;

import java.util.Map;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** {@code format("forelog")}, for batch and streaming reads and writes. Spark finds it by that name. */
public final class ForelogSource implements TableProvider, DataSourceRegister {
    /** Called by Spark. */
    public ForelogSource() {}

    @Override
    public String shortName() {
        return "forelog";
    }

    @Override
    public StructType inferSchema(CaseInsensitiveStringMap options) {
        GivenOptions given = new GivenOptions(options);
        return given.flag("root", false) || !LogTable.isLog(given.location()) ? LogTable.OF_ROOT : LogTable.OF_LOG;
    }

    @Override
    public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> properties) {
        return new LogTable(properties, schema.equals(LogTable.OF_ROOT));
    }
}
