package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// DatabaseClients take statements as arguments or on standard input.
const DatabaseClients = "psql pgcli mysql mariadb mycli sqlcmd cockroach clickhouse clickhouse-client cqlsh snowsql " +
	"redis-cli valkey-cli mongo mongosh wrangler turso bq heroku"

var (
	// sqlData matches the comments and quoted values of SQL, in which a keyword means nothing.
	sqlData = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^|\s)--\s.*$|(?s:/\*.*?\*/)|'[^'\n]*'`) })
	// sqlLoss matches the start of a statement that loses data. The second group is harmless beside a WHERE.
	sqlLoss = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(DROP (?:DATABASE|SCHEMA|TABLE|KEYSPACE|OWNED)|TRUNCATE|FLUSHALL|FLUSHDB)|(DELETE FROM|UPDATE))\b`)
	})
)

// LossyStatement returns the keywords of the first statement, in SQL or for Redis or MongoDB, that loses data wholesale.
// Each argument is read as statements of its own.
func LossyStatement(args []Word) string {
	for _, arg := range args {
		text := arg.Text
		if strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "-- ") {
			_, text, _ = strings.Cut(text, "=")
		} else if strings.HasPrefix(text, "-c") || strings.HasPrefix(text, "-e") {
			text = text[len("-c"):]
		}
		for _, call := range []string{"dropDatabase()", ".drop()", "deleteMany({})", "deleteMany()", "remove({})"} {
			if strings.Contains(text, call) {
				return strings.TrimPrefix(call, ".")
			}
		}
		if keywords := lossySQL(text); keywords != "" {
			return keywords
		}
	}
	return ""
}

func lossySQL(text string) string {
	text = strings.ToUpper(sqlData().ReplaceAllString(text, " "))
	if strings.HasSuffix(strings.TrimRight(text, "; \t\n"), "ROLLBACK") && !strings.Contains(text, "COMMIT") {
		return ""
	}
	for statement := range strings.SplitSeq(text, ";") {
		tokens := strings.Fields(statement)
		statement = strings.Join(tokens, " ")
		switch match := sqlLoss().FindStringSubmatch(statement); {
		case strings.HasPrefix(statement, "ALTER TABLE ") && strings.Contains(statement, " DROP COLUMN "):
			return "DROP COLUMN"
		case match == nil, len(tokens) == 1 && !strings.HasPrefix(statement, "FLUSH"):
		case match[1] != "":
			return match[1]
		case !slices.Contains(tokens, "WHERE"):
			return match[2] + " without WHERE"
		}
	}
	return ""
}

// server returns the database host, or else the deployed environment, that the command line's own variables select.
func (w *walker) server(inv invocation) string {
	if len(w.script.assigned) == 0 {
		return ""
	}
	for name := range strings.FieldsSeq("PGHOST MYSQL_HOST DATABASE_URL RAILS_ENV APP_ENV MIX_ENV") {
		value := w.vars[name]
		for _, c := range inv.env {
			if c.name == name {
				value = c.value
				value.exported = true
			}
		}
		if !value.exported || len(value.values) == 0 {
			continue
		}
		text := clip(value.values[0].Word).Text
		if !strings.HasSuffix(name, "_ENV") {
			return Host(text)
		}
		if Listed("prod production staging", text) {
			return text
		}
	}
	return ""
}

// Host returns the host that an address names, in lower case, without its scheme, user, port or path.
func Host(address string) string {
	address = strings.ToLower(address)
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?=") {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if bracketed, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(bracketed, "]")
		return address
	}
	address, _, _ = strings.Cut(address, ":")
	return strings.TrimSuffix(address, ".")
}
