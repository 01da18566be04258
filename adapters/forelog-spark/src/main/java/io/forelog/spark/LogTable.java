package io.forelog.spark;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** One log as a table. */
final class LogTable implements SupportsRead {
    static final StructType SCHEMA = new StructType()
            .add("sequence", DataTypes.LongType, false)
            .add("timestamp", DataTypes.TimestampType, false)
            .add("key", DataTypes.BinaryType)
            .add("value", DataTypes.BinaryType);

    private final Map<String, String> properties;
    private final String name;

    LogTable(Map<String, String> properties) {
        this.properties = new HashMap<>(properties);
        this.name = "forelog "
                + ReadOptions.of(new CaseInsensitiveStringMap(properties)).location();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    @SuppressWarnings("deprecation") // Spark 3.5 needs it.
    public StructType schema() {
        return SCHEMA;
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ, TableCapability.MICRO_BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        all.putAll(properties);
        all.putAll(options);
        return new Builder(ReadOptions.of(new CaseInsensitiveStringMap(all)));
    }

    private static final class Builder implements SupportsPushDownFilters, SupportsPushDownRequiredColumns {
        private final ReadOptions options;
        private final List<Filter> pushed = new ArrayList<>();
        private Bounds bounds = Bounds.ALL;
        private StructType columns = SCHEMA;

        Builder(ReadOptions options) {
            this.options = options;
        }

        /** The bounds only narrow what is read. Spark still applies every filter. */
        @Override
        public Filter[] pushFilters(Filter[] filters) {
            for (Filter filter : filters) {
                Bounds own = Bounds.of(filter);
                if (!own.equals(Bounds.ALL)) {
                    pushed.add(filter);
                    bounds = bounds.and(own);
                }
            }
            return filters;
        }

        @Override
        public Filter[] pushedFilters() {
            return pushed.toArray(Filter[]::new);
        }

        @Override
        public void pruneColumns(StructType required) {
            columns = required;
        }

        @Override
        public Scan build() {
            return new LogScan(options, columns, bounds);
        }
    }
}
