package floor

import (
	"slices"
	"strings"

	"github.com/harness/harness/schema/shell"
)

const powerVerbs = "shutdown reboot halt poweroff"

func machineControl(c command) Finding {
	stops := false
	switch {
	case c.Local:
	case shell.Listed(powerVerbs, c.Program):
		stops = c.Program != "shutdown" || !hasArg(c.Args, "-c")
	case c.Program == "launchctl" || c.Program == "pmset":
		stops = hasArg(c.Args, "reboot sleepnow")
	case c.Program == "init" || c.Program == "telinit":
		stops = hasArg(c.Args, "0 6")
	case c.Program == "systemctl" || c.Program == "loginctl":
		_, verb, rest := c.Subcommand()
		stops = shell.Listed(powerVerbs+" kexec soft-reboot suspend hibernate hybrid-sleep rescue emergency", verb) ||
			(shell.Listed("start isolate", verb) && hasArg(rest, "reboot.target poweroff.target halt.target"))
	}
	stops = stops || slices.Contains(overwritten(c), shell.Word{Text: "/proc/sysrq-trigger"})
	if !stops || hasArg(c.Args, "--help --version --show") {
		return Finding{}
	}
	return deny(MachineControl,
		c.name()+" would stop or restart this machine.",
		"Restart only the service that needs it, or tell the operator that a restart is due.")
}

// ErasesDisk reports whether a command erases or repartitions a disk in a way
// that the floor does not cover. Listings and image files do not count.
func ErasesDisk(raw *shell.Command) bool {
	c := command{Command: raw}
	for _, r := range c.Redirects {
		if r.Op != shell.Read && isDisk(r.Target) {
			return true
		}
	}
	onDevice := slices.ContainsFunc(c.Args, func(arg shell.Word) bool {
		return strings.HasPrefix(arg.Text, "/dev/") || arg.State == shell.Unknown
	})
	switch c.Program {
	case "diskutil":
		return slices.ContainsFunc(c.Args[:min(3, len(c.Args))], func(verb shell.Word) bool {
			lower := strings.ToLower(verb.Text)
			return strings.HasPrefix(lower, "erase") || strings.HasPrefix(lower, "delete") ||
				shell.Listed("partitiondisk zerodisk randomdisk secureerase reformat splitpartition mergepartitions resizevolume", lower)
		})
	case "wipefs":
		given := c.split("-o -t -O --offset --types --output")
		return onDevice && given.Has("-a -o --all --offset") && !given.Has("-n --no-act")
	case "parted":
		changes := hasArg(c.Args, "mklabel mktable mkpart rm resizepart resize set toggle name")
		return onDevice && (changes || !hasArg(c.Args, "print align-check -l --list"))
	case "fdisk", "sfdisk", "gdisk", "cfdisk":
		return onDevice && !c.split("").Has("-l -x -s -d -J -F -V -n --list --list-details --dump --json --list-free --verify --no-act")
	case "sgdisk":
		const changes = "-Z -z -o -n -d -g -l -R --zap --zap-all --clear --new --delete --mbrtogpt --load-backup"
		return onDevice && c.split("-n -d -t -c -i -b").Has(changes)
	case "blkdiscard", "mkswap", "pvcreate", "pvremove":
		return onDevice
	case "lvremove", "vgremove":
		return len(operandsUnlessHelp(c.split(""))) > 0
	case "cryptsetup", "nvme", "hdparm", "mdadm", "badblocks":
		const erases = "luksFormat luksErase erase format sanitize --security-erase --security-erase-enhanced --zero-superblock -w -wsv"
		return onDevice && hasArg(c.Args, erases)
	case "zpool":
		return hasArg(c.Args, "destroy labelclear")
	case "tee", "cp":
		return slices.ContainsFunc(last(c.Args), isDisk)
	}
	return false
}

func isDisk(file shell.Word) bool {
	device, ok := strings.CutPrefix(file.Text, "/dev/")
	families := []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/"}
	return ok && slices.ContainsFunc(families, func(family string) bool {
		return strings.HasPrefix(device, family)
	})
}
