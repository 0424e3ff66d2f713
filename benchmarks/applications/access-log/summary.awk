# Summarises an access log whose fields are client, method, path, status and bytes.

{
    if (!($1 in seen)) {
        seen[$1]
        clients++
    }
    hits[$3]++
    if ($4 >= 400) errors++
    bytes += $5
}

END {
    for (path in hits) {
        if (hits[path] > most || (hits[path] == most && path < busiest)) {
            most = hits[path]
            busiest = path
        }
    }
    printf "requests %d errors %d clients %d bytes %.0f\n", NR, errors, clients, bytes
    printf "busiest %s %d\n", busiest, most
}
