package api

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/harness/harness/cmd/internal/catalogue"
)

// RefreshPrices fetches the catalogues if the operator has asked for that weekly, and a week has passed.
func (s *Server) RefreshPrices(ctx context.Context) {
	if !s.machinePolicy().Prices.RefreshWeekly {
		return
	}
	if err := catalogue.RefreshIfDue(ctx, s.Pipeline.Home(), catalogue.Sources(os.Getenv), time.Now()); err != nil {
		slog.Warn("the weekly refresh of prices failed, so they are unchanged", "error", err)
	}
}
