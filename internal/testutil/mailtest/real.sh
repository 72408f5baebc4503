# Runs Postfix and Dovecot on loopback until standard input closes, and then prints their logs.
# Arguments: the SMTP port, the IMAP port, the password, an address that bounces, and the mailboxes.
set -eu
smtp_port=$1 imap_port=$2 password=$3 bouncing=$4
shift 4

umask 022
dir=$(mktemp -d /tmp/okaygate-mail.XXXXXX) # not in TMPDIR, since a socket's path must be short
pids=
stop() {
  set +e
  trap '' PIPE
  [ -z "$pids" ] || kill $pids
  wait
  cat "$dir"/*.log
  rm -rf "$dir"
}
trap stop EXIT
trap exit INT TERM HUP
chmod 755 "$dir"
cd "$dir"

mkdir conf queue queue/pid
install -d -o nobody -m 700 mail
install -d -o postfix -m 700 data
for name in active bounce corrupt defer deferred flush hold incoming private public saved trace; do
  install -d -o postfix -m 700 "queue/$name"
done

mailboxes= domains=
for address; do
  echo "$address:{PLAIN}$password" >>users
  mailboxes="$mailboxes $address=$address/"
  domains="$domains ${address#*@}"
done

cat >conf/main.cf <<END
compatibility_level = 3.6
queue_directory = $dir/queue
data_directory = $dir/data
maillog_file = $dir/postfix.log
maillog_file_prefixes = $dir
myhostname = mx.shop.example
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
mynetworks = 127.0.0.1/32
alias_maps =
relay_domains =
default_transport = error:this server never relays
relay_transport = error:this server never relays
local_transport = error:this server has no system users
in_flow_delay = 0
smtpd_peername_lookup = no
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = $dir/run/auth-postfix
smtpd_relay_restrictions = reject_unauth_destination
smtpd_recipient_restrictions = permit_sasl_authenticated, reject
virtual_mailbox_domains = $domains
virtual_mailbox_base = $dir/mail
virtual_mailbox_maps = inline:{$mailboxes}
virtual_alias_maps = inline:{$bouncing=missing.$bouncing}
virtual_uid_maps = static:$(id -u nobody)
virtual_gid_maps = static:$(id -g nobody)
END

# There is no SMTP client among these services, so no mail can leave.
cat >conf/master.cf <<END
127.0.0.1:$smtp_port inet n - n - - smtpd
cleanup  unix       n - n -   0 cleanup
qmgr     unix       n - n 300 1 qmgr
rewrite  unix       - - n -   - trivial-rewrite
bounce   unix       - - n -   0 bounce
defer    unix       - - n -   0 bounce
trace    unix       - - n -   0 bounce
proxymap unix       - - n -   - proxymap
error    unix       - - n -   - error
retry    unix       - - n -   - error
virtual  unix       - n n -   - virtual
anvil    unix       - - n -   1 anvil
postlog  unix-dgram n - n -   1 postlogd
END
touch -d '1 minute ago' conf/*.cf # Postfix waits for a file that has just changed

cat >dovecot.conf <<END
base_dir = $dir/run
state_dir = $dir/state
log_path = $dir/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_mechanisms = plain login
mail_location = maildir:$dir/mail/%u
mail_fsync = never
mailbox_idle_check_interval = 1 secs
passdb {
  driver = passwd-file
  args = $dir/users
}
userdb {
  driver = static
  args = uid=$(id -u nobody) gid=$(id -g nobody) home=$dir/mail/%u
}
service imap-login {
  chroot =
  inet_listener imap {
    port = $imap_port
  }
  inet_listener imaps {
    port = 0
  }
}
service anvil {
  chroot =
}
service auth {
  unix_listener auth-postfix {
    user = postfix
  }
}
END

dovecot -F -c "$dir/dovecot.conf" &
pids=$!
while [ ! -S run/auth-postfix ]; do # Postfix pauses for a minute if its first login finds no Dovecot
  kill -0 $pids
  sleep 0.02
done
/usr/lib/postfix/sbin/master -c "$dir/conf" &
pids="$pids $!"
read -r _ || true
